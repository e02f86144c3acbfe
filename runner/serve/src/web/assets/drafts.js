// What people type stays until the server has taken it: across the page's tabs, the browser's tabs and a reload.

import { state, update } from "./store.js";

let prefix = "";

/** Takes up the drafts of a workspace. Another's page may have had the same port. @param {string} folder */
export function loadDrafts(folder) {
  if (prefix === `${folder}\n`) return;
  prefix = `${folder}\n`;
  const stored = withStorage((storage) => Object.entries(storage)) ?? [];
  for (const [key, text] of stored) takeUp(key, text);
}

/** @param {string} name @param {string | null} text Null drops the draft. */
export function keepDraft(name, text) {
  withStorage((storage) => (text === null ? storage.removeItem(prefix + name) : storage.setItem(prefix + name, text)));
  update(() => takeUp(prefix + name, text));
}

/** @param {string} key @param {string | null} text */
function takeUp(key, text) {
  if (!key.startsWith(prefix)) return;
  if (text === null) state.drafts.delete(key.slice(prefix.length));
  else state.drafts.set(key.slice(prefix.length), text);
}

/** Storage may be full or switched off. Drafts then last as long as the page. @template T @param {(storage: Storage) => T} use */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

addEventListener("storage", ({ key, newValue }) => key && prefix && update(() => takeUp(key, newValue)));
