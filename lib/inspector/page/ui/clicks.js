// The second click of a double click lands on whatever the first has brought under the pointer, such as the next
// line's button. It counts only on the same control, and not even there if that writes.
import { within } from "./dom.js";

/** @type {Element | null} */
let first = null;

addEventListener(
  "click",
  (event) => {
    const control = within(event, "button, a, [role=option]");
    if (event.detail <= 1) {
      first = control;
    } else if (control && control !== first) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  },
  { capture: true },
);

/**
 * Ignores all but the first click of a double click.
 * @template {MouseEvent} E @param {(event: E) => unknown} write @returns {(event: E) => void}
 */
export const once = (write) => (event) => {
  if (event.detail <= 1) write(event);
};
