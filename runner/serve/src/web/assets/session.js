// One session: its requests, criteria, checks and changes, and what the operator can do about them.

import { act, ask, badge, call, count, dollars, element, when } from "./dom.js";

const GRADES = {
  checked: "A check that failed before the work passes now.",
  tested: "The work's own tests catch a wrong value planted in the code.",
  untested: "Accepted, but no check shows that the change does anything.",
};
const unfolded = new Set();

/** It stays open when the session is redrawn. Its content is made on first sight. */
function fold(key, heading, content) {
  const body = element("div");
  const ontoggle = async ({ target: { open } }) => {
    unfolded[open ? "add" : "delete"](key);
    if (open && !body.hasChildNodes()) body.replaceChildren(element("div", await content()));
  };
  return element("details", { open: unfolded.has(key), ontoggle }, element("summary", heading), body);
}

function mark(holds) {
  const [kind, sign, title] = holds
    ? ["good", "✓", "met"]
    : holds === false
      ? ["bad", "✗", "not met"]
      : ["muted", "○", "not judged yet"];
  return element(`span.mark.${kind}`, { title, role: "img", ariaLabel: title }, sign);
}

function controls(session, { id, status }) {
  const button = (verb) => {
    const onclick = async () => {
      const reason = await ask(`Why ${verb.toLowerCase()} ${id}?`, `${verb} ${id}`);
      if (reason) await act("control", { session, target: id, action: verb.toLowerCase(), reason });
    };
    return element("button", { onclick, ariaLabel: `${verb} ${id}` }, verb);
  };
  const isSettled = status === "done" || status === "cancelled";
  return !isSettled && element("span.actions", button(status === "paused" ? "Resume" : "Pause"), button("Cancel"));
}

function criterion({ text, satisfied, explanation, evidence }) {
  const cited = evidence.map(({ id, subject }) => element("span.chip", { title: id }, subject));
  return element(
    "li",
    mark(satisfied),
    element("div", element("p", text), explanation && element("p.muted", explanation), cited),
  );
}

function task(session, request, work, siblings) {
  // An only task is steered through its request.
  const isSteerable = request.status === "open" && (siblings.length > 1 || work.status === "paused");
  return element(
    "section.task",
    element(
      "div.line",
      element("span.id", work.id),
      element("h3", work.text),
      badge(work.status),
      isSteerable && controls(session, work),
    ),
    work.status !== "done" && work.explanation && element("p.muted", work.explanation),
    element("ul.criteria", work.criteria.map(criterion)),
  );
}

function check(key, { id, check: { command, file, contains, absent }, before, latest, holds, refusal }) {
  const subject =
    command ?? (absent ? `${absent} is absent` : contains ? `${file} contains ${contains}` : `${file} exists`);
  const output = (title, run) =>
    run && [
      element("h4", `${title}: ${run.succeeded ? "passed" : "failed"}`),
      element("pre", run.output || "No output."),
    ];
  const heading = [mark(holds), element("code", subject)];
  return fold(`${key}/${id}`, heading, () => [
    refusal && element("p.bad", refusal),
    output("Latest run", latest),
    output("Before the work", before),
  ]);
}

async function changes(session, request) {
  const diff = await call("diff", { session, request }).catch((error) => error.message);
  const kind = (line) =>
    /^(diff |\+\+\+ |--- )/.test(line) ? "file" : ({ "+": "added", "-": "removed", "@": "muted" }[line[0]] ?? "same");
  const lines = diff
    .trimEnd()
    .split("\n")
    .map((line) => element(`span.${kind(line)}`, line || " "));
  return diff ? element("pre.diff", lines) : element("p.muted", "No file changed.");
}

function requestCard({ session, requests }, request) {
  const { id, tasks, checks } = request;
  const key = `${session}/${id}`;
  const { answers, proof } = requests.find((stored) => stored.id === id);
  const notes = [...request.notes, ...answers.map((text) => `You answered: ${text}`)];
  return element(
    "article.card",
    element(
      "div.line",
      element("span.id", id),
      element("h2", request.prompt),
      badge(request.status),
      controls(session, request),
    ),
    tasks.map((work) => task(session, request, work, tasks)),
    notes.map((note) => element("p.note", note)),
    checks.map((one) => check(key, one)),
    proof && fold(`${key}/diff`, "Changes", () => changes(session, id)),
  );
}

function blockerCard({ session, blocker, requests }, grants) {
  const answer = async () => {
    const text = await ask("What is the work waiting for?", "Send");
    if (text) await act("answer", { session, text });
  };
  const isOpen = requests.some(({ status }) => status === "open");
  const proceed = element("button.primary", { onclick: () => act("continue", { session }) }, "Continue retained work");
  const allowance = element("span.muted", grants.length ? `It may ${grants.join(" and ")}.` : "It may only read.");
  if (!blocker && !isOpen) return null;
  return element(
    "section.card.blocker",
    blocker && [element("h4", `Stopped at: ${blocker.operation}`), element("p", blocker.message)],
    isOpen && element("div.line", proceed, element("button", { onclick: answer }, "Answer"), allowance),
  );
}

export function sessionView({ summary, view, activity }, grants) {
  const { session, status, usage, text, complete } = summary;
  const facts = [
    session,
    `${count(usage.calls)} calls`,
    `${count(usage.totalTokens)} tokens`,
    usage.cost !== null && dollars(usage.cost),
  ];
  const event = ({ at, title, text }) =>
    element("li", element("time.muted", when(at)), element("div", element("strong", title), element("p", text)));
  const latest = status === "running" && activity.at(-1)?.title;
  return [
    element("a.back", { href: "#tasks" }, "‹ Sessions"),
    element("div.line.status", badge(status), element("span", GRADES[summary.grade] ?? latest)),
    element("p.muted.facts", facts.filter(Boolean).join(" · ")),
    view.outdated.length > 0 &&
      element("p", `The verdict is about earlier files. Changed since: ${view.outdated.join(", ")}`),
    status !== "running" && blockerCard(summary, grants),
    view.requests.toReversed().map((request) => requestCard(summary, request)),
    text &&
      element("section.card", element("h4", complete ? "Answer" : "Last answer, not verified"), element("p", text)),
    element(
      "section.card.plain",
      fold(`${session}/activity`, "Activity", () => element("ol.activity", activity.toReversed().map(event))),
    ),
  ];
}
