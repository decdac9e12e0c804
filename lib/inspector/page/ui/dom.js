// Making elements. Strings only ever become text nodes and attributes, so that no data is read as HTML.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/** @param {Element} element @param {...(Child | Child[])} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().flatMap((child) => (child ? [child] : [])));
}

/** ARIA spells "false" out, and other attributes are then left out. @param {string} name @param {unknown} value */
function isWritten(name, value) {
  if (name.startsWith("aria-")) return value !== undefined;
  return Boolean(value) || value === 0;
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children */
function setUp(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (isWritten(name, value)) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] A function listens. @param {...(Child | Child[])} children
 */
export const h = (tag, attributes = {}, ...children) => setUp(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} [attributes] @param {...(Child | Child[])} children */
export const svg = (tag, attributes = {}, ...children) =>
  setUp(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Leaves equal text alone, so that a selection in it lasts. @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Rebuilds only when `state` differs from the last time, so that live data does not swallow clicks or focus.
 * @param {Element} element @param {unknown} state @param {() => Child | Child[]} build
 */
export function refill(element, state, build) {
  const key = JSON.stringify(state);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  fill(element, build());
}

/** @param {Event} event @param {string} selector @returns {HTMLElement | null} */
export const within = (event, selector) => (event.target instanceof Element ? event.target.closest(selector) : null);
