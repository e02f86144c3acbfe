// The user's own contracts and communication settings. A field without a draft follows the files, and is never sent.

import { h } from "./dom.js";
import { keepDraft } from "./drafts.js";
import { SECOND, loaded, notice } from "./parts.js";
import { act, notify, read } from "./requests.js";
import { state, update } from "./store.js";

/** @typedef {{group: string, name: string, title: string, values?: string[]}} Field */

const SCOPE = "settings";
const VISIBILITY = ["auto", "show", "hide"];
/** @type {Field[]} */
const FIELDS = [
  { group: "communication", name: "mode", title: "Mode", values: ["quiet", "normal", "debug"] },
  { group: "communication", name: "toolCalls", title: "Tool calls", values: VISIBILITY },
  { group: "communication", name: "toolResults", title: "Tool results", values: VISIBILITY },
  { group: "communication", name: "reasoning", title: "Reasoning", values: VISIBILITY },
  { group: "communication", name: "code", title: "Code in answers", values: VISIBILITY },
  { group: "contracts", name: "communication", title: "How jeden writes to you" },
  { group: "contracts", name: "functionality", title: "How jeden carries out work" },
];

/** @param {Field} field */
const keyOf = ({ group, name }) => `${group}.${name}`;

/** A browser gives every line break of a field back as "\n". @param {Api.Settings} settings @param {Field} field */
const stored = (settings, field) => settings.fields[keyOf(field)].own.replace(/\r\n?/g, "\n");

/** @param {Api.Settings} settings @param {Field} field @param {string} text */
const edit = (settings, field, text) => keepDraft(keyOf(field), text === stored(settings, field) ? null : text);

/** @param {Api.Settings} settings @param {HTMLFormElement} form */
async function save(settings, form) {
  const typed = FIELDS.map((field) => ({ field, text: String(form[field.name].value) }));
  const edited = typed.filter(({ field, text }) => text !== stored(settings, field));
  if (edited.length === 0) return notify(SCOPE, { tone: "good", text: "Nothing was edited." });
  /** @type {Api.Given<"saveSettings">} */
  const change = { communication: {}, contracts: {} };
  for (const { field, text } of edited) {
    edit(settings, field, text);
    change[field.group][field.name] = text;
  }
  const saved = await act(SCOPE, "saveSettings", change);
  if (!saved) return;
  // What was typed meanwhile stays a draft.
  for (const { field, text } of edited) if (state.drafts.get(keyOf(field)) === text) keepDraft(keyOf(field), null);
  const lines = edited.flatMap(({ field }) => {
    const { isOverridden, origin } = saved.fields[keyOf(field)];
    return isOverridden ? `${field.title}: the ${origin} wins.` : [];
  });
  if (lines.length === 0) notify(SCOPE, { tone: "good", text: "Saved. It holds from the next turn on." });
  else notify(SCOPE, { tone: "warn", text: "Saved in your own settings, but overridden in this workspace:", lines });
}

/** @param {Api.Settings} settings @param {Field} field */
function fieldView(settings, field) {
  const { name, title, values } = field;
  const { inForce, origin, isOverridden } = settings.fields[keyOf(field)];
  const draft = state.drafts.get(keyOf(field));
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    edit(settings, field, target.value);
    update(() => state.notices.delete(SCOPE));
  };
  const properties = { name, value: draft ?? stored(settings, field), oninput };
  const placeholder =
    name === "communication" ? settings.contracts.communicationDefault : settings.contracts.functionalityDefault;
  return h(
    "label",
    h("span", title, draft !== undefined && h("span.muted", " (not saved)")),
    values
      ? h(
          "select",
          properties,
          values.map((value) => h("option", value)),
        )
      : h("textarea", { ...properties, rows: 5, placeholder }),
    isOverridden ? h("small.warn", `Overridden by the ${origin}: ${inForce}`) : h("small.muted", `Origin: ${origin}`),
  );
}

/** @param {Api.Settings} settings */
function formView(settings) {
  const fields = (/** @type {string} */ group) =>
    FIELDS.filter((it) => it.group === group).map((it) => fieldView(settings, it));
  const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    void save(settings, event.target);
  };
  const discard = () => FIELDS.forEach((field) => keepDraft(keyOf(field), null));
  const { path, taskContract } = settings.contracts;
  return h(
    "form",
    { onsubmit },
    h("p.muted.facts", `These are your own settings, for every workspace. They are saved in ${path}.`),
    h("section.card", h("h2", "Communication"), h("div.choices", fields("communication"))),
    h(
      "section.card",
      h("h2", "Contracts"),
      h("p.muted", "Leave one empty for the default, or write none to drop it. Neither relaxes a check."),
      fields("contracts"),
    ),
    notice(SCOPE),
    h(
      "div.line.facts",
      h("button.primary", { "aria-disabled": state.busy.has(SCOPE) }, "Save"),
      FIELDS.some((field) => state.drafts.has(keyOf(field))) &&
        h("button", { type: "button", onclick: discard }, "Discard my edits"),
    ),
    h(
      "section.card",
      h("h2", "Task contract"),
      h("p.muted", "Built in, and the same for every turn."),
      taskContract.requirements.map(({ title, description }) => h("p", h("strong", `${title}. `), description)),
    ),
  );
}

export const settingsView = () => loaded(read("settings", {}, SECOND), "The settings", formView);
