// Builds elements. A string always becomes text, never markup.

/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * Makes an HTML element. An attribute such as `onclick` is a listener; one that is false or undefined is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(configure(document.createElement(tag), attributes), ...children);
}

/**
 * Makes an SVG element.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(configure(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function configure(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const content = document.createDocumentFragment();
  for (const child of children.flat(2)) {
    if (child instanceof Node) content.append(child);
    else if (child || child === 0) content.append(String(child));
  }
  element.replaceChildren(content);
  return element;
}

/**
 * Is `fill` for what is redrawn while in use: the focus moves to the new element with the same `data-key`.
 * @param {Element} element
 * @param {...Child} children
 */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  fill(element, ...children);
  const heir = key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir instanceof HTMLElement || heir instanceof SVGElement) heir.focus({ preventScroll: true });
}

/**
 * Marks the link to an address as the current one.
 * @param {Element} links
 * @param {string} address
 */
export function markCurrent(links, address) {
  for (const link of links.querySelectorAll("a")) link.ariaCurrent = link.getAttribute("href") === address ? "page" : null;
}

/**
 * Lets the arrow keys move the focus among the elements that match a selector.
 * @param {HTMLElement} container
 * @param {string} selector
 */
export function arrowKeys(container, selector) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const items = /** @type {HTMLElement[]} */ ([...container.querySelectorAll(selector)]);
    const at = items.findIndex((item) => item === event.target);
    if (!step || at < 0) return;
    event.preventDefault();
    items[at + step]?.focus();
  });
}
