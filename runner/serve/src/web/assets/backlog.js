// One backlog: the items that need a person, then the others.

import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { backToTheList, badge, button, counted, dollars, loaded, notice } from "./parts.js";
import { act, read, readAllAgain } from "./requests.js";
import { addressOf, state } from "./store.js";

const EVERY_MS = 5000;

/** A backlog on the git remote is never polled. @param {Api.BacklogName} backlog */
export const readBacklog = (backlog) => read("backlog", { backlog }, backlog.isRemote ? {} : { everyMs: EVERY_MS });

/** @param {Api.BacklogName} backlog */
export const routeOfBacklog = ({ branch, isRemote }) => ["backlog", branch, ...(isRemote ? ["remote"] : [])];

/** @param {Api.Item} item */
export const needsAPerson = ({ status }) => ["blocked", "paused", "failed", "interrupted"].includes(status);

/** @param {Api.BacklogName} backlog @param {Api.Backlog} report @param {Api.Item} item */
function itemView(backlog, report, item) {
  const { name, status, detail, session, next } = item;
  const scope = addressOf(...routeOfBacklog(backlog));
  const cancel = () =>
    ask({
      scope,
      title: `Cancel ${name}`,
      text: "It will not land, unless jeden backlog retry gives it another go.",
      verb: `Cancel ${name}`,
      confirm: () => act(scope, "cancelItem", { backlog, item: name }),
    });
  const isOver = status === "complete" || status === "cancelled";
  return h(
    needsAPerson(item) ? "section.card.attention.item" : "section.card.item",
    { key: name },
    h(
      "div.line",
      h("h3", name),
      badge(status),
      session !== null &&
        report.sessions.includes(session) &&
        h("a", { href: addressOf("tasks", session), "aria-label": `Review ${name}` }, "Review"),
      !isOver && button(scope, "Cancel", cancel, { name: `Cancel ${name}` }),
    ),
    h(needsAPerson(item) ? "p" : "p.muted", detail),
    next.length > 0 && h("pre.commands", next.join("\n")),
  );
}

/** @param {Api.BacklogName} backlog @param {Api.Backlog} report */
function reportView(backlog, report) {
  const { headline, running, items, spent } = report;
  const facts = [counted(spent.calls, "model call"), counted(spent.tokens, "token"), spent.cost && dollars(spent.cost)];
  const rank = (/** @type {Api.Item} */ item) => (needsAPerson(item) ? 0 : item.status === "complete" ? 2 : 1);
  return [
    h(
      "div.line.status",
      h("h1", headline),
      running && badge("running"),
      backlog.isRemote && h("button", { onclick: readAllAgain }, "Read the remote again"),
    ),
    spent.calls > 0 && h("p.muted.facts", facts.filter(Boolean).join(" · ")),
    !state.dialog && notice(addressOf(...routeOfBacklog(backlog))),
    !backlog.isRemote &&
      items.some(({ next }) => next.length > 0) &&
      h("p.muted.facts", "Add the grants and any --executor to the commands below: none is remembered."),
    items.toSorted((one, other) => rank(one) - rank(other)).map((item) => itemView(backlog, report, item)),
  ];
}

/** @param {Api.BacklogName} backlog */
export function backlogView(backlog) {
  const content = loaded(readBacklog(backlog), "This backlog", (report) => reportView(backlog, report));
  return h("div", { key: addressOf(...routeOfBacklog(backlog)) }, backToTheList, content);
}
