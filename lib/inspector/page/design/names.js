// The part of the column editor that lists the names of an enum or of flags.
/** @import {Field} from "../types.js" */
import { currentNames } from "../model/values.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { keymap } from "../ui/keys.js";
import { itemButtons, nameIn, textBox } from "./form.js";

/** @typedef {{name: string, was?: string}} GivenName */

/** Typing over a name renames it, and its rows follow. The server chooses the values of new ones. @param {Field | undefined} field */
export function namesEditor(field) {
  const list = h("ol", { class: "names" });
  /** @type {WeakMap<Element, () => GivenName[]>} */
  const readers = new WeakMap();

  /** @param {{name: string, value?: number | string}} named @param {Element} [previous] */
  const addLine = ({ name, value }, previous) => {
    const box = textBox("Name of a value", name);
    /** @type {HTMLElement} */
    const item = h(
      "li",
      {},
      box,
      h("small", {}, String(value ?? "new")),
      itemButtons(() => item, "name", adder),
    );
    // Enter starts another name, and on an empty line it is left to the form.
    const next = () => box.value.trim() !== "" && addLine({ name: "" }, item).focus();
    box.addEventListener("keydown", keymap({ Enter: next }));
    const was = value === undefined ? undefined : name;
    readers.set(item, () => (!was && !box.value.trim() ? [] : [{ name: nameIn(box), was }]));
    if (previous) previous.after(item);
    else list.append(item);
    return box;
  };
  const adder = button("Add name", () => addLine({ name: "" }).focus(), { icon: "plus", look: "quiet small" });
  for (const named of field?.names ? currentNames(field) : [{ name: "" }]) addLine(named);
  return {
    element: h("div", { class: "stack" }, list, adder),
    read: () => [...list.children].flatMap((item) => readers.get(item)?.() ?? []),
  };
}
