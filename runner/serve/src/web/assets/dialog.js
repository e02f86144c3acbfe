// Asks before an act. It closes only when the act has succeeded, or when the user goes back.

import { h } from "./dom.js";
import { keepDraft } from "./drafts.js";
import { list, notice } from "./parts.js";
import { state, update } from "./store.js";

/** @import {Dialog} from "./store.js" */

/** @param {Dialog} dialog */
export function ask(dialog) {
  update(() => {
    state.notices.delete(dialog.scope);
    state.dialog = dialog;
  });
  document.querySelector("dialog")?.showModal();
}

/** @param {Dialog} dialog */
function close(dialog) {
  if (state.dialog !== dialog) return;
  // Closing gives the focus back, which removing it would not.
  document.querySelector("dialog")?.close();
  update(() => (state.dialog = null));
}

/** @param {Dialog} dialog @param {HTMLFormElement} form */
async function submit(dialog, form) {
  const { field, confirm } = dialog;
  const reply = String(new FormData(form).get("reply") ?? "");
  if (field) keepDraft(field.draft, reply);
  if (!(await confirm(reply))) return;
  close(dialog);
  if (field) keepDraft(field.draft, null);
}

/** @param {NonNullable<Dialog["field"]>} field */
function replyField({ label, draft, isLong }) {
  const properties = {
    id: "reply",
    name: "reply",
    required: true,
    autofocus: true,
    value: state.drafts.get(draft) ?? "",
    oninput: (/** @type {{target: HTMLInputElement}} */ { target }) => keepDraft(draft, target.value || null),
    onkeydown: (/** @type {KeyboardEvent & {target: HTMLInputElement}} */ event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
    },
  };
  return h("label", label, isLong ? h("textarea", { ...properties, rows: 7 }) : h("input", properties));
}

/** @param {Dialog} dialog */
export function dialogView(dialog) {
  const { scope, title, text, lines, field, verb } = dialog;
  const onsubmit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    void submit(dialog, event.target);
  };
  return h(
    "dialog",
    { key: title, onclose: () => close(dialog), "aria-label": title },
    h(
      "form",
      { onsubmit },
      h("h2", title),
      text && h("p.question", text),
      list(lines),
      field && replyField(field),
      notice(scope),
      h(
        "div.actions",
        h("button", { type: "button", onclick: () => close(dialog) }, "Back"),
        h("button.primary", { "aria-disabled": state.busy.has(scope) }, verb),
      ),
    ),
  );
}
