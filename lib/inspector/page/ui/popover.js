// A box that floats by something else, until Escape, a click outside it, or a move to another view.
import { moved } from "../model/route.js";
import { keymap } from "./keys.js";

const MARGIN = 8;

/**
 * @typedef {object} Floating
 * @property {boolean} [cover] Puts it over the anchor, and not below.
 * @property {() => DOMRect | undefined} [track] Where the anchor has moved to.
 * @property {(cause: "escape" | "click" | "moved") => void} [dismiss] Takes the place of closing.
 * @property {() => void} [closed]
 */

/**
 * @param {HTMLElement} element @param {DOMRect} anchor @param {Floating} [how]
 * @returns {() => void} Closes it, and gives the focus back.
 */
export function float(element, anchor, { cover = false, track, dismiss, closed } = {}) {
  const before = document.activeElement;
  const lifetime = new AbortController();
  const place = () => {
    const { width, height } = element.getBoundingClientRect();
    const top = cover ? anchor.top : anchor.bottom + 4;
    const raised = cover ? innerHeight - height - MARGIN : anchor.top - height - 4;
    element.style.left = `${Math.max(MARGIN, Math.min(anchor.left, innerWidth - width - MARGIN))}px`;
    element.style.top = `${Math.max(MARGIN, top + height + MARGIN > innerHeight ? raised : top)}px`;
  };
  const follow = () => {
    anchor = track?.() ?? anchor;
    place();
  };
  const sizes = new ResizeObserver(place);
  const tracking = track ? setInterval(follow, 100) : undefined;
  const close = () => {
    if (lifetime.signal.aborted) return;
    lifetime.abort();
    sizes.disconnect();
    clearInterval(tracking);
    const focused = element.contains(document.activeElement) || document.activeElement === document.body;
    element.remove();
    // The view that it was opened from may have been built again since.
    const home = before?.isConnected ? before : document.querySelector("main [role=grid]");
    if (focused && home instanceof HTMLElement) home.focus({ preventScroll: true });
    closed?.();
  };
  dismiss ??= close;
  element.classList.add("floating");
  element.tabIndex = -1;
  element.addEventListener("keydown", keymap({ Escape: () => dismiss("escape") }));
  const dismissIfOutside = (/** @type {MouseEvent} */ event) => {
    if (!event.composedPath().includes(element)) dismiss("click");
  };
  addEventListener("mousedown", dismissIfOutside, { capture: true, signal: lifetime.signal });
  moved.on(() => dismiss("moved"), lifetime.signal);
  document.body.append(element);
  place();
  sizes.observe(element);
  element.focus();
  return close;
}

/** @param {{currentTarget: HTMLElement}} event */
export const boxOf = (event) => event.currentTarget.getBoundingClientRect();
