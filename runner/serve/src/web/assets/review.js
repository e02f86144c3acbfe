// The evidence for one request. The file of --html lays out the same from work.html, and a test compares the two.

import { h, once } from "./dom.js";
import { badge, loaded } from "./parts.js";

/** @import {Child} from "./dom.js" */

/** @param {Api.Holds} holds */
function mark(holds) {
  const [tone, sign, title] =
    holds === null ? ["muted", "○", "not judged yet"] : holds ? ["good", "✓", "met"] : ["bad", "✗", "not met"];
  return h(`span.mark.${tone}`, { title, role: "img", "aria-label": title }, sign);
}

/** @param {Api.Line[]} lines */
function diffLines(lines) {
  const line = (/** @type {Api.Line} */ { kind, number, text, isUnnoticed }, /** @type {number} */ index) =>
    h(
      `span.${kind}${isUnnoticed ? ".unnoticed" : ""}`,
      { "data-number": number },
      text,
      isUnnoticed && !lines[index - 1]?.isUnnoticed && h("span.flag", "no check notices this"),
    );
  return h("pre.diff", { tabIndex: 0 }, lines.map(line));
}

const fileView = once((/** @type {Api.FileDiff} */ { path, change, role, added, removed, lines, remark }) =>
  h(
    "details.file",
    { key: path, open: true },
    h("summary", h("code", path), role && badge("warn", role), h("span.muted", `${change}, +${added} −${removed}`)),
    lines.length > 0 && diffLines(lines),
    remark && h("p.muted", remark),
  ),
);

/** @param {Api.Request} request @param {{value?: Api.Diff, refusal?: string}} diff */
export function changesView({ unnoticed }, diff) {
  return h(
    "section.part.changes",
    h("h4", "Changes"),
    unnoticed.length > 0 && h("p.warn", `No check notices the changes at ${unnoticed.join(", ")}.`),
    loaded(diff, "The diff", ({ files, remarks }) => [
      files.map(fileView),
      files.length === 0 && h("p.muted", "No file to show."),
      remarks.map((remark) => h("p.muted", remark)),
    ]),
  );
}

/** @param {Api.Task} task @param {Child} controls */
function taskView({ id, text, status, statusInWords, explanation, criteria }, controls) {
  const criterion = (/** @type {Api.Task["criteria"][0]} */ { text, holds, explanation, evidence }) => {
    const cited = evidence.map((subject) => h("span.chip", subject));
    return h("li", mark(holds), h("div", h("p", text), explanation && h("p.muted", explanation), cited));
  };
  return h(
    "section.part",
    { key: id },
    h("div.line", h("span.id", id), h("h3", text), badge(status, statusInWords), controls),
    explanation && h("p.muted", explanation),
    h("ul.criteria", criteria.map(criterion)),
  );
}

/** @param {Api.Check} check */
function checkView({ id, name, holds, refusal, runs }) {
  return h(
    "details",
    { key: id },
    h("summary", mark(holds), h("span.id", id), " ", h("code", name)),
    refusal && h("p.bad", refusal),
    runs.map(({ title, output }) => [h("h4", title), h("pre", { key: title, tabIndex: 0 }, output || "No output.")]),
  );
}

/** @param {Api.Request["rules"][0]} rule */
function ruleView({ title, outcome, tone, detail }) {
  return h("li", h(`span.${tone}`, outcome), h("strong", title), h("span.muted", detail));
}

/** @param {Api.Request} request @param {(id: string) => Child} controlsOf @param {Child} changes */
export function requestView(request, controlsOf, changes) {
  const { id, prompt, status, tasks, notes, checks, rules, isProofOutdated } = request;
  return h(
    "article.card",
    { key: id },
    h("div.line", h("span.id", id), h("h2", prompt), badge(status), controlsOf(id)),
    tasks.map((task) => taskView(task, controlsOf(task.id))),
    notes.map((note) => h("p.warn", note)),
    checks.length > 0 &&
      h(
        "section.part",
        { key: "checks" },
        h("h4", "Checks"),
        isProofOutdated && h("p.muted", "They ran before the latest answer or approval, and will run again."),
        checks.map(checkView),
      ),
    changes,
    rules.length > 0 && h("section.part", { key: "rules" }, h("h4", "Rules"), h("ul.rules", rules.map(ruleView))),
  );
}

/** @param {Api.Approval} approval @param {Child} control Without one, it names the flag that approves. */
export function approvalView({ test, isGranted, flag, lines }, control) {
  return h(
    "section.card.attention.approval",
    { key: test },
    h("div.line", h("h3", test), isGranted ? badge("good", "approved") : control || badge("warn", "needs approval")),
    diffLines(lines),
    !isGranted && !control && h("p.muted", "To approve it: ", h("code", flag)),
  );
}
