// Modal dialogs.
/** @import {Child} from "./dom.js" */
import { moved } from "../model/route.js";
import { answers } from "./answers.js";
import { button } from "./controls.js";
import { h, within } from "./dom.js";
import { abandonKeys } from "./typeahead.js";

/**
 * A modal dialog, which is removed when it closes, or when the user goes to another view.
 * @param {string} label @param {string} look @param {...Child} content
 */
export function openDialog(label, look, ...content) {
  const lifetime = new AbortController();
  const before = document.activeElement;
  const remove = () => {
    lifetime.abort();
    dialog.remove();
    // Firefox does not give the focus back if the window was behind another when the dialog opened.
    // The view that it was opened from may also have been built again since.
    const home = before?.isConnected && before !== document.body ? before : document.querySelector("main [role=grid]");
    if (document.activeElement === document.body && home instanceof HTMLElement) home.focus({ preventScroll: true });
  };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    {
      class: look,
      "aria-label": label,
      onclose: remove,
      // Its content fills it, so only the backdrop makes the dialog itself the target. A form would lose its input.
      onmousedown: (event) => {
        if (event.target === dialog && !dialog.matches(".form")) dialog.close();
      },
    },
    h("div", {}, content),
  );
  moved.on(() => dialog.close(), lifetime.signal);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks a question that the user has not called for, and so may be typing through.
 * @template {string} Answer
 * @param {string} title @param {Child} body @param {Partial<Record<Answer, string>>} labels
 * @returns {Promise<Answer | undefined>} Undefined if it is cancelled.
 */
export function ask(title, body, labels) {
  abandonKeys();
  const choice = (/** @type {string[]} */ [answer, label]) => button(label, () => dialog.close(answer));
  const heading = h("h2", { tabindex: -1 }, title);
  const note = h("span", {}, "Typing does not answer this.");
  const buttons = answers(choice(["", "Cancel"]), ...Object.entries(labels).map(choice));
  const dialog = openDialog(title, "sheet question", heading, body, h("footer", {}, note, buttons));
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Tab" && !within(event, ".answers")) event.preventDefault();
  });
  heading.focus();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(/** @type {Answer} */ (dialog.returnValue) || undefined)),
  );
}
