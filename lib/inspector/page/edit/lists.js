// The controls for a list of references, which is a row of chips, and for a list of structs, which is a small table.
/** @import {Field, Value} from "../types.js" */
/** @import {Input, Start} from "./inputs.js" */
import { currentNames, isCompound, isNumber, isScalarOf, plainText, sameValue, shownText } from "../model/values.js";
import { button, iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { keyText, onTyping } from "../ui/keys.js";
import { entitiesOf, picker } from "../ui/picker.js";
import { chip } from "../ui/value.js";
import { parseNumber } from "./numbers.js";

/** @param {Field} field @param {(id: string) => void} pick @param {string} [text] */
function rowPicker(field, pick, text) {
  const list = picker({
    label: `Search ${field.target ?? "all tables"}`,
    find: entitiesOf(field.target),
    pick,
    text,
    embedded: true,
  });
  return { ...list, box: /** @type {HTMLInputElement} */ (list.element.querySelector("input")) };
}

/** Keeps an Enter from the editor, which would save. @param {KeyboardEvent} event @param {() => void} choose */
function chooseWithEnter(event, choose) {
  if (event.key !== "Enter" || event.isComposing || event.defaultPrevented) return;
  event.preventDefault();
  event.stopPropagation();
  try {
    choose();
  } catch {
    // The picker already says that nothing matches.
  }
}

/** @param {Start} start @returns {Input} */
export function chipsInput({ field, value, typed }) {
  /** @type {(string | null)[]} */
  const items = [...(value ?? [])];
  const chips = h("div", { class: "chips" });
  let browsed = false;
  const draw = () => {
    const removable = (/** @type {string | null} */ id, /** @type {number} */ index) =>
      chip(
        id,
        iconButton("close", `Remove item ${index + 1}`, () => change(index, 1)),
      );
    fill(chips, items.map(removable));
  };
  /** @param {number} index @param {number} removed @param {...string} added */
  const change = (index, removed, ...added) => {
    items.splice(index, removed, ...added);
    draw();
    list.focus();
  };
  const add = (/** @type {string} */ id) => {
    browsed = false;
    list.box.value = "";
    list.box.dispatchEvent(new Event("input"));
    change(items.length, 0, id);
  };
  const list = rowPicker(field, add, typed);
  list.box.addEventListener("keydown", (event) => {
    if (/^Arrow(Up|Down)$/.test(event.key)) browsed = true;
    if (event.key === "Backspace" && !list.text() && !event.repeat && items.length) change(items.length - 1, 1);
    if (browsed || list.text().trim()) chooseWithEnter(event, () => add(list.marked()));
  });
  const changed = () => !sameValue(items, value ?? []);
  const read = () => {
    if (list.text().trim()) throw new Error("Enter adds the marked row");
    return changed() ? [...items] : value;
  };
  draw();
  return {
    element: h("div", { oninput: (event) => event.stopPropagation() }, chips, list.element),
    focus: list.focus,
    read,
    text: () => JSON.stringify(items),
    touched: changed,
    hint: "Enter adds a match, or else saves",
  };
}

/** @param {Field} member @param {string} text @param {(text: string) => Value} parseJson @returns {Value} */
function parseMember(member, text, parseJson) {
  if (isScalarOf(member, "text") || isScalarOf(member, "chars")) return text;
  if (member.nullable && !text.trim()) return null;
  if (isNumber(member)) return parseNumber(member, text);
  if (isScalarOf(member, "bool")) return text === "true";
  return isCompound(member) ? parseJson(text) : text;
}

/** The control for a member that is not a reference. @param {Field} member @param {Value} value @param {string} label */
function memberBox(member, value, label) {
  const text = plainText(value ?? null);
  const attributes = { "aria-label": label };
  if (!isScalarOf(member, "bool") && !isScalarOf(member, "enum")) {
    const placeholder = value === undefined ? "default" : value === null && "null";
    const box = h("textarea", { ...attributes, rows: 1, spellcheck: "false", placeholder }, text);
    box.classList.toggle("number", isNumber(member));
    return box;
  }
  const names = member.names ? currentNames(member).map(({ name }) => name) : ["true", "false"];
  const choices = [...new Set([text, ...names, ...(member.nullable ? [""] : [])])];
  return h(
    "select",
    attributes,
    choices.map((choice) => h("option", {}, choice)),
  );
}

/**
 * A member that is left out of a new item takes its default.
 * @param {Start} start @param {(text: string) => Value} parseJson @returns {Input}
 */
export function tableInput({ field, value }, parseJson) {
  const members = field.fields ?? [];
  const body = h("tbody");
  const search = h("div");
  /** How to read each row of `body`. @type {WeakMap<Element, () => Value>} */
  const readers = new WeakMap();
  let touched = false;

  /** @param {Field} member @param {Record<string, Value>} item */
  const referenceCell = (member, item) => {
    const show = () => fill(opener, shownText(member, item[member.name] ?? null));
    const pick = (/** @type {string | null} */ id) => {
      item[member.name] = id;
      touched = true;
      show();
      opener.focus();
      fill(search);
    };
    const open = (typed = "") => {
      const list = rowPicker(member, pick, typed);
      list.box.addEventListener("keydown", (event) => chooseWithEnter(event, () => pick(list.marked())));
      fill(
        search,
        list.element,
        button("No row", () => pick(null), { look: "quiet small" }),
      );
      list.focus();
    };
    const opener = h("button", { type: "button", class: "ref", "aria-label": member.name, onclick: () => open() });
    opener.addEventListener("keydown", onTyping(open));
    show();
    return opener;
  };
  const addRow = (/** @type {Record<string, Value>} */ original) => {
    const item = { ...original };
    /** @type {Map<Field, string>} */
    const typed = new Map();
    const control = (/** @type {Field} */ member) => {
      if (isScalarOf(member, "ref")) return referenceCell(member, item);
      const box = memberBox(member, item[member.name], member.name);
      box.addEventListener("input", () => {
        typed.set(member, box.value);
        touched = true;
      });
      return box;
    };
    const remove = () => {
      touched = true;
      adder.focus();
      row.remove();
      fill(search);
    };
    const row = h(
      "tr",
      {},
      members.map((member) => h("td", {}, control(member))),
      h("td", {}, iconButton("close", "Remove item", remove)),
    );
    readers.set(row, () => {
      for (const [member, text] of typed) item[member.name] = parseMember(member, text, parseJson);
      return { ...item };
    });
    body.append(row);
    return row;
  };
  const focusIn = (/** @type {Element} */ part) =>
    /** @type {HTMLElement | null} */ (part.querySelector("textarea, select, button"))?.focus();
  const addItem = () => {
    touched = true;
    focusIn(addRow({}));
  };
  const adder = button("Add item", addItem, { icon: "plus", look: "quiet small" });
  for (const item of value ?? []) addRow(item);

  const head = h(
    "tr",
    {},
    members.map((member) => h("th", { class: isNumber(member) && "number" }, member.name)),
  );
  // Tab moves among the cells, and does not end the edit.
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Tab") event.stopPropagation();
  };
  const table = h("table", { class: "items" }, h("thead", {}, head), body);
  const element = h("div", { class: "item-editor", onkeydown }, h("div", {}, table), adder, search);
  const read = () => (touched ? [...body.children].map((row) => readers.get(row)?.()) : value);
  const text = () => {
    try {
      return plainText(read());
    } catch {
      return JSON.stringify([...body.querySelectorAll("textarea")].map((box) => box.value));
    }
  };
  return {
    element,
    focus: () => focusIn(element),
    read,
    text,
    touched: () => touched,
    hint: `${keyText("Mod+Enter")} saves`,
  };
}
