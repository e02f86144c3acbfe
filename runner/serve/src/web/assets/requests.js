// Every request of the page. A view `read`s what it shows, which is then kept fresh for as long as it is shown; a control
// `act`s. Each question has at most one request under way, and so has each scope, and none waits for another.

import { state, update } from "./store.js";

/** @import {Notice, Reading} from "./store.js" */

/**
 * @typedef {object} Freshness Without either, it is read again only when the state's epoch moves on.
 * @property {number} [everyMs]
 * @property {string} [version] It is read again when this changes.
 */

/** @typedef {{name: Api.Name, given: object} & Freshness} Question */

const PATIENCE_MS = 120_000;
const RETRY_MS = 1000;
const READINGS_KEPT = 40;
/** A stamp does not cover the files of the checkout, which a person may be editing. */
const STAMP_MS = 5000;
const UNREACHABLE = "The server does not answer. Is jeden stats --serve still running?";
const RESTARTED = "The server was started again. Open the new address that it printed.";
const token = new URLSearchParams(location.search).get("token");

class Outage extends Error {}

/** @type {Map<string, Question>} What the latest views have read. */
let shown = new Map();
/** @type {Map<string, Promise<void>>} */
const underWay = new Map();
let lastOutage = -Infinity;

/** @param {Api.Name} name @param {object} given */
async function call(name, given) {
  const reply = await fetch("/api", {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ call: name, ...given }),
    signal: AbortSignal.timeout(PATIENCE_MS),
  })
    .then(async (response) => ({ status: response.status, body: await response.text() }))
    .catch(() => null);
  state.outage = reply === null ? UNREACHABLE : reply.status === 401 ? RESTARTED : "";
  if (reply === null || state.outage) {
    lastOutage = performance.now();
    throw new Outage(state.outage);
  }
  if (reply.status !== 200) throw new Error(reply.body);
  return JSON.parse(reply.body);
}

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * The latest answer, or why there is none. It has neither until the first arrives.
 * @template {Api.Name} N @param {N} name @param {Api.Given<N>} given @param {Freshness} [freshness]
 * @returns {{value?: Api.Answer<N>, refusal?: string}}
 */
export function read(name, given, freshness = {}) {
  const key = JSON.stringify([name, given]);
  shown.set(key, { name, given, ...freshness });
  return /** @type {{value?: Api.Answer<N>}} */ (state.readings.get(key) ?? {});
}

/** Makes views, and then asks for whatever they read and lack. @param {() => void} draw */
export function drawing(draw) {
  shown = new Map();
  draw();
  for (const [key, reading] of state.readings) {
    if (shown.has(key)) continue;
    reading.epoch = -1;
    if (state.readings.size > READINGS_KEPT) state.readings.delete(key);
  }
  refresh();
}

/** Asks for what is shown and out of date. */
export function refresh() {
  const now = performance.now();
  if (state.outage && now - lastOutage < RETRY_MS) return;
  for (const [key, question] of shown) {
    const known = state.readings.get(key);
    const isFresh =
      known?.epoch === state.epoch &&
      known.version === question.version &&
      now - known.time < (question.everyMs ?? Infinity);
    if (!isFresh && !underWay.has(key)) underWay.set(key, ask(key, question, known));
  }
}

/** @param {string} key @param {Question} question @param {Reading} [known] */
async function ask(key, { name, given, version }, known) {
  const { epoch } = state;
  // The server answers null for as long as a stamp holds.
  const isStamped = known?.epoch === epoch && performance.now() - known.stampTime < STAMP_MS;
  const stamp = isStamped ? Object(known.value).stamp : undefined;
  const answer = await call(name, { ...given, stamp }).then(
    (value) => ({ value: value ?? known?.value }),
    (error) => (error instanceof Outage ? null : { refusal: messageOf(error) }),
  );
  underWay.delete(key);
  const time = performance.now();
  const stampTime = isStamped ? known.stampTime : time;
  update(() => answer && state.readings.set(key, { ...answer, epoch, version, time, stampTime }));
}

export function readAllAgain() {
  update(() => state.epoch++);
}

/** Resolves once all that is polled is from the present epoch. What is not polled may be slow, and is not waited for. */
async function caughtUp() {
  for (;;) {
    const behind = [...shown].filter(([key, { everyMs }]) => everyMs && state.readings.get(key)?.epoch !== state.epoch);
    const requests = behind.flatMap(([key]) => underWay.get(key) ?? []);
    if (requests.length === 0) return;
    await Promise.all(requests);
  }
}

/**
 * Makes a call for the user, unless the scope has one under way. A failure becomes the scope's notice, and the result
 * is then undefined. The scope stays busy until the page shows what the call did.
 * @template {Api.Name} N @param {string} scope @param {N} name @param {Api.Given<N>} given
 * @returns {Promise<Api.Answer<N> | undefined>}
 */
export async function act(scope, name, given) {
  if (state.busy.has(scope)) return undefined;
  update(() => state.busy.add(scope) && state.notices.delete(scope));
  const answer = await call(name, given).catch((error) => {
    const text = error instanceof Outage ? `Not confirmed. ${error.message} What you typed is kept.` : messageOf(error);
    notify(scope, { tone: "bad", text });
  });
  readAllAgain();
  await caughtUp();
  update(() => state.busy.delete(scope));
  return answer;
}

/** @param {string} scope @param {Notice} notice */
export function notify(scope, notice) {
  update(() => state.notices.set(scope, notice));
}
