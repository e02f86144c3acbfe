// All that the page knows. Views are functions of it, and every change goes through `update`.

/**
 * @typedef {object} Reading The server's latest answer to one question.
 * @property {unknown} [value]
 * @property {string} [refusal]
 * @property {number} epoch That of the state when it was asked for.
 * @property {number} time
 * @property {number} stampTime When it was last asked for without a stamp.
 * @property {string} [version]
 */

/** @typedef {{tone: "good" | "warn" | "bad", text: string, lines?: string[]}} Notice What came of an act. */

/**
 * @typedef {object} Dialog
 * @property {string} scope That of its act.
 * @property {string} title
 * @property {string} [text]
 * @property {string[]} [lines]
 * @property {{label: string, draft: string, isLong?: boolean}} [field]
 * @property {string} verb
 * @property {(reply: string) => Promise<unknown>} confirm It resolves to nothing if it has failed.
 */

export const state = {
  /** The parts of the address after `#`, such as a tab and a session. */
  route: ["tasks"],
  /** The session that is shown while the address names none. It stays when others start. */
  firstSession: "",
  /** Why the server cannot be reached. */
  outage: "",
  /** It goes up whenever all readings may be out of date, as after an act. */
  epoch: 0,
  /** @type {Map<string, Reading>} */
  readings: new Map(),
  /** @type {Set<string>} The scopes with an act under way. A scope is a session's id, a backlog or the settings. */
  busy: new Set(),
  /** @type {Map<string, Notice>} By scope. */
  notices: new Map(),
  /** @type {Set<string>} The earlier requests whose diffs were asked for. */
  openedDiffs: new Set(),
  /** @type {Dialog | null} */
  dialog: null,
  /** @type {Map<string, string>} What was typed and has not been sent. */
  drafts: new Map(),
};

let render = () => {};

/** @param {() => void} listener */
export function onUpdate(listener) {
  render = listener;
}

/** @param {() => unknown} change */
export function update(change) {
  change();
  render();
}

/** @param {string[]} route */
export const addressOf = (...route) => `#${route.map(encodeURIComponent).join("/")}`;

/** @param {string} hash */
export function routeOf(hash) {
  try {
    return (hash.slice(1) || "tasks").split("/").map(decodeURIComponent);
  } catch {
    return ["tasks"];
  }
}
