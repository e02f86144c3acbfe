// Routes, the list of sessions, and the refresh that keeps both current.

import { costView } from "./cost.js";
import { Refusal, badge, byId, call, complain, element, when } from "./dom.js";
import { sessionView } from "./session.js";
import { settingsView } from "./settings.js";

const REFRESH_MS = 1000;
const LISTED = 200;
const main = document.querySelector("main");
const drawn = new Map();
let detail = null;
let lastFault = "";

/** Redraws only what has changed, so that selections and focus last. */
function draw(parent, data, view) {
  const text = JSON.stringify(data);
  if (drawn.get(parent) === text) return;
  drawn.set(parent, text);
  parent.replaceChildren(...[view()].flat(Infinity).filter(Boolean));
}

function sessionList({ sessions, skipped }, current) {
  const link = ({ id, title, status, createdAt }) =>
    element(
      "a",
      { href: `#tasks/${id}`, ariaCurrent: id === current ? "page" : null },
      element("span.title", title || "No request yet"),
      element("span.line", badge(status), element("time.muted", when(createdAt))),
    );
  return [
    sessions.slice(0, LISTED).map(link),
    sessions.length > LISTED && element("p.muted", `${sessions.length - LISTED} older sessions are not listed.`),
    skipped.map(({ id, reason }) => element("p.muted", `${id} cannot be read: ${reason}`)),
    sessions.length === 0 && element("p.muted", "No sessions in this workspace yet."),
  ];
}

async function tasks(overview, chosen) {
  const session = chosen || overview.sessions[0]?.id;
  draw(byId("sessions"), [overview, session], () => sessionList(overview, session));
  if (!session) return ["empty", () => element("p.muted", "Start one with jeden, or jeden pursue OBJECTIVE.")];
  // A run that dies changes its status and leaves its transcript as it was.
  const status = overview.sessions.find(({ id }) => id === session)?.status;
  const isKnown = detail?.summary.session === session && detail.summary.status === status;
  detail = (await call("session", { session, length: isKnown ? detail.length : null })) ?? detail;
  return [[session, detail.length, detail.summary.status, overview.grants], () => sessionView(detail, overview.grants)];
}

async function content(overview, tab, chosen) {
  if (tab === "settings") {
    const settings = await call("settings");
    return [tab, () => settingsView(settings)];
  }
  if (tab !== "cost") return tasks(overview, chosen);
  const spending = await call("spending");
  return [spending, () => costView(spending)];
}

async function refresh() {
  const route = location.hash;
  const [tab, chosen] = (route.slice(1) || "tasks").split("/");
  let fault = "";
  try {
    const overview = await call("overview");
    const [data, view] = await content(overview, tab, chosen);
    if (route !== location.hash) return;
    byId("workspace").textContent = overview.workspace;
    document.body.dataset.view = chosen ? "session" : tab;
    document.querySelectorAll("nav a").forEach((link) => (link.ariaCurrent = link.hash === `#${tab}` ? "page" : null));
    draw(main, data, view);
  } catch (error) {
    fault =
      error instanceof Refusal ? error.message : "The server does not answer. Is jeden stats --serve still running?";
  }
  if (fault !== lastFault) complain(fault);
  lastFault = fault;
}

let refreshing = Promise.resolve();
const refreshNext = () => (refreshing = refreshing.then(refresh));

addEventListener("hashchange", refreshNext);
for (;;) {
  if (!document.hidden) await refreshNext();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
