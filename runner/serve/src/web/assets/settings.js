// The user's contracts and communication settings.

import { act, element } from "./dom.js";

const VISIBILITY = ["auto", "show", "hide"];
const CHOICES = [
  ["mode", "Mode", ["quiet", "normal", "debug"]],
  ["toolCalls", "Tool calls", VISIBILITY],
  ["toolResults", "Tool results", VISIBILITY],
  ["reasoning", "Reasoning", VISIBILITY],
  ["code", "Code in answers", VISIBILITY],
];
const CONTRACTS = [
  ["communication", "How jeden writes to you"],
  ["functionality", "How jeden carries out work"],
];

export function settingsView(settings) {
  const { contracts, communication } = settings;
  const outcome = element("span.muted", { role: "status" });
  const choice = ([name, title, values]) =>
    element(
      "label",
      title,
      element(
        "select",
        { name },
        values.map((value) => element("option", { selected: value === communication[name] }, value)),
      ),
    );
  const contract = ([name, title]) =>
    element(
      "label",
      title,
      element("textarea", { name, rows: 5, value: contracts[name], placeholder: contracts[`${name}Default`] }),
    );

  // Only what was edited is sent, so that a project's own settings are not copied into the user's.
  const onsubmit = async (event) => {
    event.preventDefault();
    const values = (fields) => fields.map(([name]) => [name, event.target.elements[name].value]);
    const edited = (fields, stored) => values(fields).filter(([name, value]) => value !== stored[name]);
    const saved = await act("saveSettings", {
      communication: Object.fromEntries(edited(CHOICES, settings.communication)),
      contracts: edited(CONTRACTS, settings.contracts).length ? Object.fromEntries(values(CONTRACTS)) : null,
    });
    outcome.textContent = saved ? "Saved. It holds from the next turn on." : "";
    settings = saved ?? settings;
  };
  return element(
    "form",
    { onsubmit, oninput: () => (outcome.textContent = "") },
    element("section.card", element("h2", "Communication"), element("div.choices", CHOICES.map(choice))),
    element(
      "section.card",
      element("h2", "Contracts"),
      element("p.muted", "Leave one empty for the default, or write none to drop it. Neither relaxes a check."),
      CONTRACTS.map(contract),
    ),
    element("div.line.status", element("button.primary", "Save"), outcome),
    element(
      "section.card",
      element("h2", "Task contract"),
      element("p.muted", "Built in, and the same for every turn."),
      contracts.taskContract.requirements.map(({ title, description }) =>
        element("p", element("strong", `${title}. `), description),
      ),
    ),
  );
}
