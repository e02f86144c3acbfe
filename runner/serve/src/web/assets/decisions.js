// What the operator does to a session. The server says what can work now, and only that is offered.

import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { button, counted, list } from "./parts.js";
import { act, notify } from "./requests.js";
import { addressOf, state } from "./store.js";

/** @typedef {"control" | "answer" | "approve" | "start" | "apply" | "undo" | "redo"} Act */

/**
 * A torn session takes no more records, so the change goes to its child, and the page follows.
 * @template {Act} N @param {N} name @param {Api.Given<N>} given
 */
async function change(name, given) {
  const answer = await act(given.session, name, given);
  const isStillShown = state.route[0] === "tasks" && (state.route[1] ?? state.firstSession) === given.session;
  if (answer && answer.session !== given.session && isStillShown) location.hash = addressOf("tasks", answer.session);
  return answer;
}

/** @param {Api.Account | undefined} account */
function report(account) {
  if (!account) return undefined;
  notify(account.session, { tone: account.isWhole ? "good" : "warn", text: account.message, lines: account.files });
  return account;
}

/** The buttons of a request or a task. @param {Api.Detail} detail @param {string} target */
export function controls({ review: { session }, choices }, target) {
  const control = (/** @type {Api.Control} */ action) => {
    const verb = action[0].toUpperCase() + action.slice(1);
    const press = () =>
      ask({
        scope: session,
        title: `${verb} ${target}`,
        text: action === "cancel" ? "Cancelled work cannot be taken up again. Its files stay as they are." : "",
        field: { label: "Why, for the record (required)", draft: `${session}/${target}/${action}` },
        verb: `${verb} ${target}`,
        confirm: (reason) => change("control", { session, target, action, reason }),
      });
    return button(session, verb, press, { name: `${verb} ${target}` });
  };
  const possible = choices.controls[target] ?? [];
  return possible.length > 0 && h("span.actions", possible.map(control));
}

/** @param {Api.Detail} detail @param {string} request @param {string} test */
export function approveButton({ review: { session }, choices, summary: { revision } }, request, test) {
  const press = () => change("approve", { session, request, test, revision });
  return choices.canAmend && button(session, "Approve", press, { isPrimary: true, name: `Approve ${test}` });
}

/** @param {Api.Detail} detail */
function answer({ review: { session, stop }, choices: { question } }) {
  ask({
    scope: session,
    title: question ? "Answer its question" : "Tell the executor and the review",
    text: question ?? stop?.text,
    field: { label: "Your answer", draft: `${session}/answer`, isLong: true },
    verb: "Send",
    confirm: (text) => change("answer", { session, text }),
  });
}

/** @param {string} session @param {string[]} accepted @returns {Promise<unknown>} */
async function proceed(session, accepted) {
  const started = await change("start", { session, accepted });
  if (started?.departures.length) {
    ask({
      scope: session,
      title: "It will not go on as it ran before",
      text: "Work that is continued here gets the flags of jeden stats --serve, and none of its own.",
      lines: started.departures,
      verb: "Continue anyway",
      confirm: () => proceed(session, started.departures),
    });
  }
  return started;
}

/** @param {string} scope */
async function apply(scope) {
  const trial = await change("apply", { session: scope, dryRun: true });
  if (!trial?.isWhole) return report(trial);
  const { session, message, files } = trial;
  return ask({
    scope: session,
    title: "Apply this work to your checkout",
    text: message,
    lines: files,
    verb: "Apply",
    confirm: () => change("apply", { session, dryRun: false }).then(report),
  });
}

/** @param {Api.Detail} detail */
function undo({ review: { session, status }, choices, summary }) {
  const where = summary.isolation ? "in its worktree. The commits on its branch stay" : "in your workspace";
  const effect = status === "complete" ? " The verified work then counts as cancelled." : "";
  ask({
    scope: session,
    title: "Undo this session's changes",
    text: `This puts back ${counted(choices.undo.length, "file")} ${where}.${effect}`,
    lines: choices.undo,
    verb: "Undo",
    confirm: () => change("undo", { session }).then(report),
  });
}

/** @param {Api.Detail} detail */
function buttons(detail) {
  const { session, status, requests } = detail.review;
  const { canAmend, question, continuation, handover } = detail.choices;
  const isAwaited = question !== null || requests.some(({ approvals }) => approvals.some((it) => !it.isGranted));
  const redo = () => change("redo", { session }).then(report);
  return [
    continuation?.possible &&
      button(session, "Continue retained work", () => proceed(session, []), { isPrimary: !isAwaited }),
    canAmend && button(session, "Answer", () => answer(detail), { isPrimary: question !== null }),
    handover === "waiting" && button(session, "Apply", () => apply(session), { isPrimary: status === "complete" }),
    detail.choices.undo.length > 0 && button(session, "Undo", () => undo(detail)),
    detail.choices.redo.length > 0 && button(session, "Redo", redo),
  ].filter(Boolean);
}

/** Why the work stands still, and the ways on. @param {Api.Detail} detail */
export function decisionView(detail) {
  const { review, choices, fault, continuedIn } = detail;
  const { question, waiver, continuation, handover, backlog } = choices;
  const offered = buttons(detail);
  const content = [
    review.stop && [h("h4", review.stop.title), h("p", review.stop.text)],
    question && question !== review.stop?.text && [h("h4", "It still waits for an answer"), h("p", question)],
    fault && h("p.bad", `It could not be continued: ${fault}`),
    continuedIn &&
      h(
        "p",
        "Its record is torn, so it has gone on in ",
        h("a", { href: addressOf("tasks", continuedIn) }, continuedIn),
        ".",
      ),
    backlog &&
      h(
        "p",
        `This is the item ${backlog.name}. `,
        h("a", { href: addressOf("backlog", backlog.branch) }, "Its backlog"),
        " says whether it has landed, and how it goes on.",
      ),
    handover === "waiting" && h("p", "The work lies in a worktree of its own. Your checkout does not have it yet."),
    handover === "taken" && h("p.good", "Your checkout has this work."),
    offered.length > 0 && h("div.line", offered),
    continuation?.possible &&
      h("div.muted", h("p", continuation.possible.terms), list(continuation.possible.departures)),
    waiver && [h("p.muted", "Only if you agree, this lifts what stops it:"), h("pre.commands", waiver)],
    continuation?.impossible && h("p.muted", `It cannot be continued from here: ${continuation.impossible}`),
  ];
  const needsAPerson = (review.stop && review.status !== "cancelled") || handover === "waiting";
  return (
    content.some(Boolean) && h(needsAPerson ? "section.card.attention" : "section.card", { key: "decision" }, content)
  );
}
