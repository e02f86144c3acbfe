// The workspace's sessions and backlogs. What needs a person comes first.

import { needsAPerson, readBacklog, routeOfBacklog } from "./backlog.js";
import { h } from "./dom.js";
import { badge, counted, when } from "./parts.js";
import { addressOf } from "./store.js";

/** @import {Child, View} from "./dom.js" */

const OTHERS_LISTED = 200;

/** A backlog's sessions are reached through it. @param {Api.Overview} overview */
function groups({ sessions, backlogs }) {
  const own = sessions.filter(({ backlog }) => !backlogs.some(({ branch }) => branch === backlog?.branch));
  return {
    needy: own.filter(({ need }) => need),
    running: own.filter(({ need, status }) => !need && status === "running"),
    others: own.filter(({ need, status }) => !need && status !== "running"),
  };
}

/** The session to show until another is chosen. @param {Api.Overview} overview */
export const firstSession = (overview) => Object.values(groups(overview)).flat().at(0)?.id ?? "";

/** @param {Api.Overview} overview @param {string} current The address of what is shown. */
export function listView(overview, current) {
  const link = (/** @type {string} */ href, /** @type {string} */ title, /** @type {Child[]} */ ...rest) =>
    h("a", { key: href, href, "aria-current": href === current ? "page" : null }, h("span.title", title), rest);
  const session = (/** @type {Api.Entry} */ { id, title, status, verdict, grade, need, createdAt }) =>
    link(
      addressOf("tasks", id),
      title || "No request yet",
      need && h("span.need", need),
      h("span.line", badge(status, verdict), grade && badge(grade), when(createdAt)),
    );
  const backlogs = overview.backlogs.map((backlog) => {
    const report = backlog.isRemote ? undefined : readBacklog(backlog).value;
    const stopped = report?.items.filter(needsAPerson).length ?? 0;
    const view = link(
      addressOf(...routeOfBacklog(backlog)),
      `Backlog for ${backlog.branch}`,
      stopped > 0 && h("span.need", `Decide on ${counted(stopped, "item")}`),
      h(
        "span.line",
        report?.running && badge("running"),
        h("span.muted", backlog.isRemote ? "On Temporal" : report?.headline),
      ),
    );
    return { view, isNeedy: stopped > 0 };
  });
  const backlogsThat = (/** @type {boolean} */ need) =>
    backlogs.filter((it) => it.isNeedy === need).map((it) => it.view);
  const group = (/** @type {string} */ title, /** @type {View[]} */ links) =>
    links.length > 0 && [h("h4", { key: title }, title), links];

  const { needy, running, others } = groups(overview);
  const unlisted = others.length - OTHERS_LISTED;
  const damaged = overview.skipped.map(({ id }) =>
    link(addressOf("tasks", id), id, h("span.line", badge("bad", "damaged"))),
  );
  return [
    group("Needs you", [...backlogsThat(true), ...needy.map(session)]),
    group("Running", running.map(session)),
    group("Backlogs", backlogsThat(false)),
    group("Needs nothing", others.slice(0, OTHERS_LISTED).map(session)),
    unlisted > 0 && h("p.muted", `Not listed: ${counted(unlisted, "older session")}.`),
    group("Unreadable", damaged),
    overview.sessions.length + backlogs.length === 0 && h("p.muted", "No sessions in this workspace yet."),
  ];
}
