// The buttons that answer a question. A question may come in the middle of typing, so they never take the focus,
// and Tab passes them by. A click reaches them, and so does F8, which no one presses by accident.
/** @import {Child} from "./dom.js" */
import { h } from "./dom.js";
import { characterOf, keymap } from "./keys.js";

/** What had the focus before F8. @type {Element | null} */
let before = null;
let asked = 0;

function giveFocusBack() {
  if (before instanceof HTMLElement && document.activeElement?.closest(".answers"))
    before.focus({ preventScroll: true });
}

/** @param {...(HTMLButtonElement | false | undefined)} given */
export function answers(...given) {
  const buttons = given.flatMap((one) => (one ? [one] : []));
  for (const one of buttons) one.tabIndex = -1;
  const move = (/** @type {number} */ by) => () =>
    buttons.at((buttons.findIndex((one) => one === document.activeElement) + by) % buttons.length)?.focus();
  const keys = keymap({
    Tab: move(1),
    ArrowRight: move(1),
    "Shift+Tab": move(-1),
    ArrowLeft: move(-1),
    Escape: () => !element.closest("dialog") && giveFocusBack(),
  });
  const element = h(
    "div",
    {
      class: "answers",
      "data-order": ++asked,
      onmousedown: (event) => event.preventDefault(),
      onkeydown: (event) => {
        if (event.key !== " " && characterOf(event)) giveFocusBack();
        else keys(event);
      },
    },
    /** @type {Child[]} */ (buttons),
    h("kbd", { title: "F8 goes to these buttons" }, "F8"),
  );
  element.addEventListener("click", giveFocusBack, { capture: true });
  return element;
}

const orderOf = (/** @type {Element} */ question) => Number(question.getAttribute("data-order"));

/** Focuses the first answer of the newest question, or from there of the one before. */
export function goToQuestion() {
  const scope = document.querySelector("dialog[open]") ?? document;
  const questions = [...scope.querySelectorAll(".answers")].sort((a, b) => orderOf(b) - orderOf(a));
  const current = questions.findIndex((question) => question.contains(document.activeElement));
  if (current < 0) before = document.activeElement;
  questions[(current + 1) % questions.length]?.querySelector("button")?.focus();
}
