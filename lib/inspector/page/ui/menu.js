// A menu of commands, which floats by what it is for.
import { h } from "./dom.js";
import { keyText, keymap } from "./keys.js";
import { float } from "./popover.js";
import { attempt } from "./toast.js";

/** @typedef {{label: string, run: () => unknown, chord?: string}} Command */

/** @param {DOMRect} anchor @param {(Command | false)[][]} groups */
export function openMenu(anchor, groups) {
  const item = (/** @type {Command} */ { label, run, chord }) =>
    h(
      "button",
      {
        role: "menuitem",
        onmousemove: (event) => event.currentTarget.focus(),
        onclick: () => {
          close();
          attempt(run);
        },
      },
      h("span", {}, label),
      chord && h("kbd", { "aria-hidden": true }, keyText(chord)),
    );
  const sections = groups.map((group) => group.flatMap((command) => (command ? [item(command)] : [])));
  const items = sections.flat();
  const move = (/** @type {number} */ by) =>
    items.at((items.findIndex((one) => one === document.activeElement) + by) % items.length)?.focus();
  const onkeydown = keymap({ ArrowDown: () => move(1), ArrowUp: () => move(-1), Tab: () => close() });
  const menu = h(
    "div",
    { class: "menu", role: "menu", onkeydown, oncontextmenu: (event) => event.preventDefault() },
    sections.map((section) => section.length > 0 && h("div", { role: "group" }, section)),
  );
  const close = float(menu, anchor);
  items[0]?.focus();
}
