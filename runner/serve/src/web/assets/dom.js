// A view is a plain description of elements, and `patch` makes the page match it. Elements that stay are kept, and so
// are their scroll, focus and selection. A string only ever becomes a text node, so no session can put markup here.

/** @typedef {{[name: string]: unknown, key?: string}} Properties A name with a hyphen is an attribute. */
/** @typedef {View | string | false | null | undefined | {[index: number]: Child}} Child Arrays may nest. */

export class View {
  /** @param {string} selector @param {Properties} properties @param {Child[]} children */
  constructor(selector, properties, children) {
    this.selector = selector;
    this.properties = properties;
    this.children = flatten(children);
  }
}

/** @typedef {{view: View | string, node: Element | Text, key: string}} Drawn */

/** @type {WeakMap<Element, Drawn[]>} */
const drawnIn = new WeakMap();

/** @param {Child[]} children @returns {(View | string)[]} */
function flatten(children) {
  return /** @type {(View | string)[]} */ (/** @type {unknown[]} */ (children).flat(Infinity).filter(Boolean));
}

/** @param {Properties | Child} value @returns {value is Properties} */
const isProperties = (value) => value?.constructor === Object;

/**
 * `h("p.muted", {title: "…"}, children)`. Properties are optional, and falsy children are left out.
 * @param {string} selector @param {Properties | Child} [first] @param {Child[]} rest
 */
export function h(selector, first, ...rest) {
  return isProperties(first) ? new View(selector, first, rest) : new View(selector, {}, [first, rest]);
}

/** @param {Element} parent @param {Child[]} children */
export function patch(parent, children) {
  const earlier = new Map(drawnIn.get(parent)?.map((drawn) => [drawn.key, drawn]));
  /** @type {Map<string, number>} */
  const counts = new Map();
  const drawn = flatten(children).map((view) => {
    const kind = view instanceof View ? `${view.selector} ${view.properties.key ?? ""}` : "";
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const key = `${counts.get(kind)} ${kind}`;
    const node = draw(view, earlier.get(key));
    earlier.delete(key);
    return { view, node, key };
  });
  earlier.forEach(({ node }) => node.remove());
  // Moving a node resets its scroll, so one that is in its place stays there.
  let next = parent.firstChild;
  for (const { node } of drawn) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
  drawnIn.set(parent, drawn);
}

/** @param {View | string} view @param {Drawn} [earlier] */
function draw(view, earlier) {
  if (earlier?.view === view) return earlier.node;
  if (!(view instanceof View)) return Object.assign(earlier?.node ?? new Text(), { data: view });
  const node = earlier?.node instanceof Element ? earlier.node : create(view.selector);
  const old = earlier?.view instanceof View ? earlier.view.properties : {};
  // First, since a select takes only a value that one of its options has.
  patch(node, view.children);
  for (const name of Object.keys({ ...old, ...view.properties })) {
    if (name !== "key" && old[name] !== view.properties[name]) assign(node, name, view.properties[name] ?? null);
  }
  return node;
}

/** @param {string} selector */
function create(selector) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return node;
}

/** @param {Element} node @param {string} name @param {unknown} value */
function assign(node, name, value) {
  if (!name.includes("-")) {
    // Giving a field the text that it has would move its caret.
    if (Reflect.get(node, name) !== value) Reflect.set(node, name, value);
  } else if (value === null) node.removeAttribute(name);
  else node.setAttribute(name, String(value));
}

/**
 * A view that is made once for each value, so that `patch` passes over it.
 * @template {object} T @param {(value: T) => View} view @returns {(value: T) => View}
 */
export function once(view) {
  /** @type {WeakMap<T, View>} */
  const made = new WeakMap();
  return (value) => {
    const known = made.get(value) ?? view(value);
    made.set(value, known);
    return known;
  };
}
