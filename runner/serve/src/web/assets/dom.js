// Elements and calls. Strings become text nodes and nothing else, so no session can put markup on the page.

const token = new URLSearchParams(location.search).get("token");

export const byId = (id) => document.getElementById(id);

/** `element("p.muted", {title: "…"}, children)`. Properties are optional, and falsy children are left out. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const badge = (status) => element(`span.badge.${status}`, status.replaceAll("_", " "));
export const count = (number) => number.toLocaleString("en");
export const dollars = (cost) => `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
export const when = (time) =>
  new Date(time).toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

export class Refusal extends Error {}

export async function call(name, parameters = {}) {
  const response = await fetch("/api", {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ call: name, ...parameters }),
  });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

export function complain(message) {
  Object.assign(byId("problem"), { textContent: message, hidden: !message });
}

/** Makes a call for the user, and shows its refusal. A lost connection is for the next refresh to report. */
export async function act(name, parameters) {
  complain("");
  try {
    return await call(name, parameters);
  } catch (error) {
    if (error instanceof Refusal) complain(error.message);
    return null;
  }
}

/** Resolves to the reply, or to null if the user goes back. */
export function ask(question, verb) {
  const dialog = document.querySelector("dialog");
  byId("question").textContent = question;
  byId("confirm").textContent = verb;
  byId("reply").value = dialog.returnValue = "";
  byId("back").onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? byId("reply").value : null);
  });
}
