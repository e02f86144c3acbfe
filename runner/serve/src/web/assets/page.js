// The frame of the page, and the events that move its state on.

import { backlogView, routeOfBacklog } from "./backlog.js";
import { costView } from "./cost.js";
import { dialogView } from "./dialog.js";
import { h, patch } from "./dom.js";
import { loadDrafts } from "./drafts.js";
import { firstSession, listView } from "./list.js";
import { SECOND, loaded } from "./parts.js";
import { drawing, read, readAllAgain, refresh } from "./requests.js";
import { sessionView } from "./session.js";
import { settingsView } from "./settings.js";
import { addressOf, onUpdate, routeOf, state, update } from "./store.js";

const TICK_MS = 250;
const TABS = ["Tasks", "Cost", "Settings"];

/** What the Tasks tab shows beside its list. @param {Api.Overview} overview @returns {string[]} */
function chosenIn(overview) {
  if (state.route[1]) return state.route;
  state.firstSession ||= firstSession(overview);
  const [backlog] = overview.backlogs;
  return !state.firstSession && backlog ? routeOfBacklog(backlog) : ["tasks", state.firstSession];
}

/** @param {Api.Overview} overview */
function tasksView(overview) {
  const chosen = chosenIn(overview);
  const [kind, name, where] = chosen;
  return [
    h("aside", { "aria-label": "Sessions" }, listView(overview, addressOf(...chosen))),
    h(
      "main",
      !name && h("p.muted", "Start one with jeden, or jeden pursue OBJECTIVE."),
      name && (kind === "backlog" ? backlogView({ branch: name, isRemote: where === "remote" }) : sessionView(name)),
    ),
  ];
}

function pageView() {
  const [first, second = ""] = state.route;
  const tab = first === "cost" || first === "settings" ? first : "tasks";
  const overview = read("overview", {}, SECOND);
  if (overview.value) loadDrafts(overview.value.folder);
  const link = (/** @type {string} */ title) =>
    h("a", { href: `#${title.toLowerCase()}`, "aria-current": title.toLowerCase() === tab ? "page" : null }, title);
  return [
    h("header", h("strong", "jeden"), h("span.workspace", overview.value?.workspace), h("nav", TABS.map(link))),
    state.outage && h("p.outage", { role: "alert" }, state.outage),
    h(
      "div.columns",
      { "data-view": tab === "tasks" && second ? "chosen" : tab },
      tab === "tasks" && loaded(overview, "The sessions", tasksView),
      tab === "cost" && h("main", { key: tab }, costView(second)),
      tab === "settings" && h("main", { key: tab }, settingsView()),
    ),
    state.dialog && dialogView(state.dialog),
  ];
}

onUpdate(() => drawing(() => patch(document.body, pageView())));
update(() => (state.route = routeOf(location.hash)));

addEventListener("hashchange", () => {
  update(() => {
    state.route = routeOf(location.hash);
    // A notice is about the place where it came up, which may be the one that the page has just moved to.
    for (const scope of state.notices.keys()) if (scope !== state.route[1]) state.notices.delete(scope);
    if (state.dialog?.scope !== state.route[1]) state.dialog = null;
  });
  scrollTo(0, 0);
});
// Files may have been edited meanwhile, which no session records.
addEventListener("focus", readAllAgain);
setInterval(() => document.hidden || refresh(), TICK_MS);
