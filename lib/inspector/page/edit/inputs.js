// The control that fits each kind of field.
/** @import {Field, Value} from "../types.js" */
import { currentNames, isCompound, isInteger, isNumber, plainText, shownText } from "../model/values.js";
import { messageOf } from "../net/api.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { keymap } from "../ui/keys.js";
import { among, entitiesOf, picker } from "../ui/picker.js";
import { tag } from "../ui/value.js";
import { chipsInput, tableInput } from "./lists.js";
import { limitsOf, parseNumber } from "./numbers.js";

/**
 * @typedef {object} Input
 * @property {HTMLElement} element
 * @property {() => void} focus
 * @property {() => Value} read Throws an Error that says what is wrong with it.
 * @property {() => Promise<Value>} [readLater] A list's `read` after a click elsewhere. It ignores the marked line.
 * @property {() => string} text What has been typed.
 * @property {() => boolean} touched
 * @property {string} [hint]
 */

/**
 * @typedef {object} Start
 * @property {Field} field
 * @property {Value} value
 * @property {string} [typed] What the user has begun with, in place of the value.
 * @property {(value: Value) => void} pick Ends the edit with that value.
 * @property {(value: Value) => void} drag Applies it, and goes on.
 */

/**
 * Text that has not been touched reads as the value that it came from, be that null or oddly written.
 * @param {Start} start @param {string} text @param {(text: string) => Value} parse
 */
function textBox({ field, value, typed }, text, parse) {
  const box = h("textarea", {
    rows: 1,
    spellcheck: "false",
    "aria-label": field.name,
    placeholder: value === null && "null",
  });
  box.value = text;
  const original = box.value;
  const grow = () => {
    box.style.height = "0";
    box.style.height = `${box.scrollHeight}px`;
  };
  box.value = typed ?? text;
  box.addEventListener("input", grow);
  const focus = () => {
    grow();
    box.focus();
    box.setSelectionRange(typed === undefined && !text.includes("\n") ? 0 : box.value.length, box.value.length);
  };
  return {
    element: box,
    focus,
    read: () => (box.value === original ? value : parse(box.value)),
    text: () => box.value,
    touched: () => Boolean(typed) || box.value !== original,
  };
}

/** @param {Start} start @returns {Input} */
function textInput(start) {
  const { field, value } = start;
  const parse = (/** @type {string} */ text) => {
    const bytes = new TextEncoder().encode(text).length;
    if (bytes > (field.max_bytes ?? Infinity)) throw new Error(`This is ${bytes} bytes, and ${field.max_bytes} fit`);
    return value?.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text; // a textarea drops the returns
  };
  const hints = {
    text: "Shift+Enter for a new line",
    chars: `up to ${field.max_bytes} bytes`,
    bytes: "hexadecimal",
    flags: "names with | between them",
  };
  const input = textBox(start, plainText(value), parse);
  input.element.classList.toggle("wide", plainText(value).length > 40);
  return { ...input, hint: hints[/** @type {keyof typeof hints} */ (field.type)] };
}

/** @param {string} text */
function parseJson(text) {
  // Digits past 2^53 go on as a string, which the server reads as the number.
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const exact = (_, value, context) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    if (context) return /^-?\d+$/.test(context.source) ? context.source : value;
    if (/(?<![".\d])\d{16}/.test(text)) throw new Error("this browser would round a number so long; put it in quotes");
    return value;
  };
  try {
    return JSON.parse(text, exact);
  } catch (error) {
    throw new Error(`This is not JSON: ${messageOf(error)}`, { cause: error });
  }
}

/** @param {Start} start @returns {Input} */
function jsonInput(start) {
  const { field, value } = start;
  const long = isCompound(field) && plainText(value).length > 48;
  const input = textBox(start, long ? JSON.stringify(value, null, 2) : plainText(value), (text) => {
    if (field.nullable && !text.trim()) return null;
    const parsed = parseJson(text);
    if (!isCompound(field)) return text;
    const sequence = Boolean(field.list || field.count);
    if (parsed !== null && (typeof parsed !== "object" || Array.isArray(parsed) !== sequence))
      throw new Error(`This field takes a JSON ${sequence ? "array" : "object"}`);
    return parsed;
  });
  input.element.className = "code wide";
  return { ...input, hint: "JSON; Shift+Enter for a new line" };
}

/**
 * How far an arrow key or the slider moves a number. A range gets at least 100 steps, of a power of ten.
 * @param {Field} field @param {number | undefined} span Of its range, if it has one.
 */
function stepOf(field, span) {
  if (isInteger(field)) return 1;
  if (span === undefined) return 0.1;
  return 10 ** Math.floor(Math.log10(span / 100 || 1));
}

/** @param {Start} start @returns {Input} */
function numberInput(start) {
  const { field, value, drag } = start;
  const input = textBox(start, plainText(value), (text) => parseNumber(field, text));
  const box = input.element;
  const [min, max] = limitsOf(field).map(Number);
  const ranged = field.min !== undefined && Number.isSafeInteger(Math.ceil(max - min));
  const unit = stepOf(field, ranged ? max - min : undefined);
  const slider = h("input", {
    type: "range",
    min,
    max,
    step: unit,
    tabindex: -1,
    "aria-label": `${field.name} slider`,
  });
  const follow = () => {
    slider.value = box.value;
  };
  const nudge = (/** @type {number} */ steps) => () => {
    const next = Math.min(max, Math.max(min, Number((Number(box.value) + steps * unit).toFixed(10))));
    if (Number.isSafeInteger(Math.round(next))) box.value = String(next);
    follow();
  };
  box.className = "number";
  box.addEventListener("input", follow);
  box.addEventListener(
    "keydown",
    keymap({ ArrowUp: nudge(1), ArrowDown: nudge(-1), "Shift+ArrowUp": nudge(10), "Shift+ArrowDown": nudge(-10) }),
  );
  slider.addEventListener("input", () => {
    box.value = slider.value;
    drag(Number(box.value));
  });
  follow();
  return {
    ...input,
    element: h("div", {}, box, ranged && slider),
    read: () => (value !== null && box.value === plainText(value) ? value : parseNumber(field, box.value)),
    hint: field.min === undefined ? undefined : `${field.min} to ${field.max}`,
  };
}

/** @param {Start} start @param {string} label @param {import("../ui/picker.js").Finder<Value>} find @returns {Input} */
function listInput({ field, value, typed, pick }, label, find) {
  // The present value is always on offer, so that Enter alone changes nothing.
  const withPresent = async (/** @type {string} */ text) => {
    const found = await find(text);
    const listed = text || found.choices.some((choice) => choice.value === value);
    return listed ? found : { ...found, choices: [{ label: shownText(field, value), value }, ...found.choices] };
  };
  const list = picker({ label, find: withPresent, pick, text: typed, current: value, embedded: true });
  const touched = () => list.text().trim() !== "";
  return { ...list, touched, read: list.marked, readLater: async () => (touched() ? list.named() : value) };
}

/** @param {Start} start @returns {Input} */
function flagsInput({ field, value }) {
  const held = value === null || value === "0" ? [] : String(value).split("|");
  // Bits without a name are listed too, or saving would clear them.
  const names = [
    ...new Set([
      ...currentNames(field)
        .filter((one) => one.value !== 0)
        .map((one) => one.name),
      ...held,
    ]),
  ];
  const boxes = names.map((name) => h("input", { type: "checkbox", checked: held.includes(name) }));
  const move = (/** @type {number} */ by) => () =>
    boxes.at((boxes.findIndex((box) => box === document.activeElement) + by) % boxes.length)?.focus();
  const read = () => {
    const chosen = names.filter((_, index) => boxes[index].checked);
    return chosen.length === held.length && chosen.every((name) => held.includes(name))
      ? value
      : chosen.join("|") || "0";
  };
  const element = h(
    "div",
    { class: "ticks", onkeydown: keymap({ ArrowDown: move(1), ArrowUp: move(-1) }) },
    names.map((name, index) => h("label", {}, boxes[index], tag(field, name))),
  );
  return {
    element,
    focus: () => boxes[0]?.focus(),
    read,
    text: () => plainText(read()),
    touched: () => read() !== value,
    hint: "Space ticks, Enter saves",
  };
}

/** Adds a way from a list's own control to its JSON. @param {Start} start @param {Input} input @returns {Input} */
function orJson(start, input) {
  const showJson = () => {
    input = jsonInput({ ...start, typed: input.touched() ? input.text() : undefined });
    fill(element, input.element);
    input.focus();
  };
  const element = h("div", {}, input.element, button("Edit as JSON", showJson, { look: "quiet small" }));
  return {
    element,
    hint: input.hint,
    focus: () => input.focus(),
    read: () => input.read(),
    text: () => input.text(),
    touched: () => input.touched(),
  };
}

const MOST_ITEMS = 500; // a longer list is edited as JSON

/** @param {Start} start @returns {Input} */
export function inputFor(start) {
  const { field, typed } = start;
  if (field.list && (start.value?.length ?? 0) <= MOST_ITEMS) {
    if (field.type === "ref" && !typed?.startsWith("[")) return orJson(start, chipsInput(start));
    if (field.fields && typed === undefined) return orJson(start, tableInput(start, parseJson));
  }
  if (isCompound(field) || field.type === "json") return jsonInput(start);
  if (isNumber(field)) return numberInput(start);
  switch (field.type) {
    case "bool":
      return listInput(start, "True or false", among([true, false].map((value) => ({ label: String(value), value }))));
    case "enum":
      return listInput(
        start,
        "Choose a value",
        among(currentNames(field).map(({ name, value }) => ({ label: name, value: name, note: String(value) }))),
      );
    case "ref":
      return listInput(start, `Search ${field.target ?? "all tables"}`, entitiesOf(field.target));
    case "flags":
      return start.typed === undefined ? flagsInput(start) : textInput(start);
    default:
      return textInput(start);
  }
}

/** For a value that can only be looked at. @param {Field} field @param {Value} value @returns {Input} */
export function viewerFor(field, value) {
  const text = value && isCompound(field) ? JSON.stringify(value, null, 2) : plainText(value);
  const input = textBox({ field, value, pick() {}, drag() {} }, text, () => value);
  input.element.readOnly = true;
  input.element.className = "wide";
  return { ...input, hint: "read-only" };
}
