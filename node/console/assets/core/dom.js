// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

const HANDLERS = ["onclick", "onchange", "oninput", "onkeydown", "ontoggle"];
// These tell what the user is doing with an element, which fresh data must not undo.
const USER_STATE = new Set(["open", "aria-busy"]);

/** @type {(children: Child[]) => (Node | string)[]} */
const nodesOf = (children) =>
  children.flatMap((child) => {
    if (Array.isArray(child)) return nodesOf(child);
    if (child instanceof Node) return [child];
    return child || child === 0 ? [String(child)] : [];
  });

/** @type {<E extends Element>(element: E, classes: string[], parts: (Props | Child)[]) => E} */
function filled(element, classes, parts) {
  const props = /** @type {Props} */ (parts[0]?.constructor === Object ? parts.shift() : {});
  element.classList.add(...classes.filter(Boolean));
  element.append(...nodesOf(/** @type {Child[]} */ (parts)));
  for (const [name, value] of Object.entries(props)) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("on") || name === "value" || name === "checked") Reflect.set(element, name, value);
    else if (name.startsWith("aria-") || typeof value !== "boolean") element.setAttribute(name, String(value));
    else element.toggleAttribute(name, value);
  }
  return element;
}

/**
 * `h("a.button", { href }, "Text")`. The attributes may be left out, and so are children that are null or false.
 * @type {<S extends string>(selector: S, ...parts: (Props | Child)[]) => ElementOf<S>}
 */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return /** @type {any} */ (filled(document.createElement(tag), classes, parts));
}

/** @type {(selector: string, ...parts: (Props | Child)[]) => SVGElement} */
export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

let ids = 0;
export const newId = () => `id${++ids}`;

/** @type {(node: Node) => string} */
const identityOf = (node) =>
  node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key") ?? node.classList[0]}` : "";

/** @type {(shown: Node, wanted: Node) => void} */
function update(shown, wanted) {
  if (!(shown instanceof Element && wanted instanceof Element)) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && !USER_STATE.has(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value && !USER_STATE.has(name)) shown.setAttribute(name, value);
  }
  for (const name of HANDLERS) Reflect.set(shown, name, Reflect.get(wanted, name));
  if (shown instanceof HTMLInputElement) shown.checked = Reflect.get(wanted, "checked");
  updateChildren(shown, wanted);
}

/** @type {(shown: Element, wanted: Element) => void} */
function updateChildren(shown, wanted) {
  const spare = Map.groupBy([...shown.childNodes], identityOf);
  const children = [...wanted.childNodes].map((child) => {
    const kept = spare.get(identityOf(child))?.shift();
    if (kept) update(kept, child);
    return kept ?? child;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = shown.firstChild;
  for (const child of children) {
    if (child === next) next = child.nextSibling;
    else shown.insertBefore(child, next);
  }
}

/** @type {(element: HTMLElement) => void} */
export function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** @type {(region: HTMLElement, change: () => void) => void} */
function keepingFocus(region, change) {
  const hadFocus = region.contains(document.activeElement);
  change();
  if (hadFocus && !region.contains(document.activeElement)) focusOn(region);
}

/**
 * Makes a region look like `children` by changing only what differs, so focus, selection and scroll stay. Siblings are
 * matched by `data-key`, or else by tag and first class. The children are a pattern: keep no reference to them.
 * @type {(region: HTMLElement, ...children: Child[]) => void}
 */
export const patch = (region, ...children) => keepingFocus(region, () => updateChildren(region, h("div", children)));

/**
 * Puts these very children into a region: for forms, and whatever else has a state of its own.
 * @type {(region: HTMLElement, ...children: Child[]) => void}
 */
export const replace = (region, ...children) =>
  keepingFocus(region, () => region.replaceChildren(...nodesOf(children)));
