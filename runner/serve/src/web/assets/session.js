// One session: its verdict, then what it needs of a person, then the evidence.

import { approveButton, controls, decisionView } from "./decisions.js";
import { h } from "./dom.js";
import { SECOND, backToTheList, badge, loaded, notice, when } from "./parts.js";
import { read } from "./requests.js";
import { approvalView, changesView, requestView } from "./review.js";
import { state, update } from "./store.js";

/** @param {Api.Detail} detail */
function heading({ review: { status, verdict, grade, gradeMeaning, facts, outdated, requests }, doing, diffs }) {
  const onclick = () => document.querySelector(".changes")?.scrollIntoView();
  return [
    h(
      "div.line.status",
      badge(status, verdict),
      grade && badge(grade),
      h("span", gradeMeaning ?? doing),
      requests.some(({ id, isCurrent }) => isCurrent && diffs[id]) && h("button.jump", { onclick }, "Changes ↓"),
    ),
    h("p.muted.facts", facts.join(" · ")),
    outdated.length > 0 &&
      h("p.card.attention", `The verdict is about earlier files. Changed since: ${outdated.join(", ")}`),
  ];
}

/** It is all that there is of a session with questions alone. @param {Api.Detail} detail */
function activityView({ activity, review }) {
  const events = activity.map(({ sequence, at, heading, text }) =>
    h("li", { key: String(sequence) }, when(at), h("div", h("strong", heading), h("p", text))),
  );
  const hasOnlyQuestions = review.requests.length === 0;
  return h(
    "details.card",
    { open: hasOnlyQuestions },
    h("summary", hasOnlyQuestions ? "Questions, and answers that nothing has verified" : "Activity"),
    h("ol.activity", hasOnlyQuestions ? events : events.toReversed()),
  );
}

/**
 * A conversation may have hundreds of earlier requests, so their diffs are read only on demand.
 * @param {Api.Detail} detail @param {Api.Request} request
 */
function changesOf({ review: { session }, diffs }, request) {
  const [version, name] = [diffs[request.id], `${session}/${request.id}`];
  if (!version) return null;
  if (request.isCurrent || state.openedDiffs.has(name)) {
    return changesView(request, read("changes", { session, request: request.id }, { version }));
  }
  const onclick = () => update(() => state.openedDiffs.add(name));
  return h("div.line", { key: "changes" }, h("button", { onclick }, `Show what ${request.id} changed`));
}

/** @param {Api.Detail} detail */
function detailView(detail) {
  const { session, requests, answer, places } = detail.review;
  return [
    heading(detail),
    !state.dialog && notice(session),
    decisionView(detail),
    requests.map(({ id, approvals }) => approvals.map((it) => approvalView(it, approveButton(detail, id, it.test)))),
    requests.map((request) => requestView(request, (target) => controls(detail, target), changesOf(detail, request))),
    answer && h("section.card", { key: "answer" }, h("h4", answer.title), h("p", answer.text)),
    places.length > 0 &&
      h(
        "dl.card.places",
        places.map(({ title, text }) => [h("dt", title), h("dd", h("code", text))]),
      ),
    activityView(detail),
  ];
}

/** @param {string} session */
export function sessionView(session) {
  const reading = read("session", { session }, SECOND);
  return h("div", { key: session }, backToTheList, loaded(reading, `Session ${session}`, detailView));
}
