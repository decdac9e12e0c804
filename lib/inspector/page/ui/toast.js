// Messages at the foot of the page, which go after a few seconds. An error stays until it is dismissed.
import { messageOf } from "../net/api.js";
import { answers } from "./answers.js";
import { button, iconButton } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

const toasts = h("div");
/** Holds all that lies over the foot of the page. */
export const tray = h("div", { class: "toasts" }, toasts);
document.body.append(tray);

/** @typedef {{label: string, run: () => unknown}} Offer */

/** @param {string} text @param {boolean} failed @param {Offer} [offer] @returns {() => void} Dismisses it. */
function show(text, failed, offer) {
  const dismiss = () => toast.remove();
  const accept = () => {
    dismiss();
    offer?.run();
  };
  const toast = h(
    "div",
    { class: failed ? "toast failed" : "toast", role: failed ? "alert" : "status" },
    failed && icon("warning"),
    h("p", {}, text),
    offer && answers(button(offer.label, accept)),
    iconButton("close", "Dismiss", dismiss),
  );
  for (const old of [...toasts.children])
    if (!old.matches(".failed") || old.querySelector("p")?.textContent === text) old.remove();
  toasts.append(toast);
  if (!failed) setTimeout(dismiss, offer ? 12_000 : 5000);
  return dismiss;
}

/** @param {string} text @param {Offer} [offer] */
export const tell = (text, offer) => show(text, false, offer);

/** @param {unknown} error @param {Offer} [offer] */
export const showError = (error, offer) => show(messageOf(error), true, offer);

/** @returns {boolean} Whether there was one. */
export function dismissToast() {
  const last = toasts.lastElementChild;
  last?.remove();
  return Boolean(last);
}

/** Runs something that the user asked for, and says why if it fails. @param {() => unknown} work */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    showError(error);
  }
}

/** @param {string} text @param {string} what */
export async function copyText(text, what) {
  if (!navigator.clipboard) throw new Error(`The browser lets a page copy ${what} only on localhost or over HTTPS`);
  await navigator.clipboard.writeText(text);
  tell(`Copied ${what}`);
}
