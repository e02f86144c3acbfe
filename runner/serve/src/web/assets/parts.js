// Small views and words that several tabs share.

import { h } from "./dom.js";
import { state } from "./store.js";

/** @import {Child} from "./dom.js" */

export const SECOND = { everyMs: 1000 };

/** @param {string} kind @param {string} [words] */
export const badge = (kind, words = kind) => h(`span.badge.${kind}`, words);

/** @param {number} number */
export const figure = (number) => number.toLocaleString("en");

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} cost */
export const dollars = (cost) => `$${cost.toFixed(4)}`;

const TIME = new Intl.DateTimeFormat([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** @param {string} time */
export const when = (time) => h("time.muted", TIME.format(new Date(time)));

/** @param {string[] | undefined} lines */
export const list = (lines) =>
  lines?.length
    ? h(
        "ul.lines",
        lines.map((line) => h("li", line)),
      )
    : null;

export const backToTheList = h("a.back", { href: "#tasks" }, "‹ Sessions");

/**
 * It does nothing while its scope is busy, and unlike a disabled button it keeps the focus.
 * @param {string} scope @param {string} words @param {() => unknown} press
 * @param {{isPrimary?: boolean, name?: string}} [manner]
 */
export function button(scope, words, press, { isPrimary = false, name } = {}) {
  const isBusy = state.busy.has(scope);
  const onclick = () => state.busy.has(scope) || press();
  const properties = { key: words, type: "button", onclick, "aria-label": name, "aria-disabled": isBusy };
  return h(isPrimary ? "button.primary" : "button", properties, words);
}

/** What came of the scope's last act. @param {string} scope */
export function notice(scope) {
  const found = state.notices.get(scope);
  const role = found?.tone === "bad" ? "alert" : "status";
  return found && h(`div.notice.${found.tone}`, { role }, h("p", found.text), list(found.lines));
}

/**
 * The view of a reading, or why there is none.
 * @template T @param {{value?: T, refusal?: string}} reading @param {string} what @param {(value: T) => Child} view
 */
export function loaded({ value, refusal }, what, view) {
  if (value) return view(value);
  if (refusal) return h("section.card.attention", h("h4", `${what} cannot be shown`), h("p", refusal));
  return h("p.muted", state.outage ? `${what} cannot be shown without the server.` : "Loading…");
}
