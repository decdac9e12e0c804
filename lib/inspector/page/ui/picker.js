// Choosing from a list by typing: for enums, references, tables and commands.
/** @import {Name} from "../types.js" */
/** @import {Child} from "./dom.js" */
import { namePartsOf } from "../model/names.js";
import { throttled } from "../model/pace.js";
import { countText, plainText } from "../model/values.js";
import { get, messageOf } from "../net/api.js";
import { fill, h } from "./dom.js";
import { keymap } from "./keys.js";
import { float } from "./popover.js";
import { holdKeys } from "./typeahead.js";

/** @template T @typedef {{label: string, value: T, detail?: string, note?: string, mark?: Child}} Choice */
/** @template T @typedef {{choices: Choice<T>[], more?: number}} Found */
/** @template T @typedef {(text: string) => Found<T> | Promise<Found<T>>} Finder */

let pickers = 0;

/**
 * @template T
 * @typedef {object} PickerOptions
 * @property {string} label
 * @property {Finder<T>} find
 * @property {(value: T) => void} pick
 * @property {string} [text]
 * @property {T} [current]
 * @property {boolean} [embedded] Enter is left to what it is part of.
 */

/** @template T @param {PickerOptions<T>} options */
export function picker({ label, find, pick, text = "", current, embedded = false }) {
  const id = `picker${++pickers}`;
  const list = h("div", { class: "choices", role: "listbox", id, "aria-label": label }, h("p", {}, "Loading…"));
  /** @type {Choice<T>[]} */
  let choices = [];
  let active = 0;
  /** The text that the choices are for. @type {string | null} */
  let listed = null;
  /** Why the search failed. @type {unknown} */
  let failure = null;

  const mark = (/** @type {number} */ index) => {
    list.children[active]?.removeAttribute("aria-selected");
    if (!choices.length) return;
    active = (index + choices.length) % choices.length;
    list.children[active].setAttribute("aria-selected", "true");
    list.children[active].scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `${id}-${active}`);
  };
  /** @param {Choice<T>} choice @param {number} index */
  const option = (choice, index) =>
    h(
      "div",
      {
        role: "option",
        id: `${id}-${index}`,
        title: choice.label + (choice.detail ?? ""),
        class: choice.value === current && "current",
        onmousemove: () => {
          if (index !== active) mark(index);
        },
        onmousedown: (event) => event.preventDefault(),
        onclick: () => pick(choice.value),
      },
      choice.mark,
      h("span", {}, choice.label, choice.detail && h("i", {}, choice.detail)),
      choice.note && h("small", {}, choice.note),
    );
  const search = throttled(async () => {
    const wanted = input.value;
    let remark;
    try {
      const found = await find(wanted.trim());
      choices = found.choices;
      failure = null;
      remark = found.more ? `${countText(found.more)} more: type to narrow` : !choices.length && "Nothing matches";
    } catch (error) {
      choices = [];
      failure = error;
      remark = messageOf(error);
    }
    listed = wanted;
    fill(list, choices.map(option), remark && h("p", {}, remark));
    const present = choices.findIndex((choice) => choice.value === current);
    mark(wanted || present < 0 ? 0 : present);
  });
  let searched = search();

  /** The marked choice. Throws if there is none. */
  const marked = () => {
    if (!choices.length) throw failure ?? new Error(`Nothing matches “${listed?.trim()}”`);
    return choices[active].value;
  };
  /** The choice that the text names beyond doubt. Throws if there is none. */
  const named = async () => {
    await searched;
    if (choices.length <= 1) return marked();
    const wanted = input.value.trim().toLowerCase();
    const exact = choices.filter((choice) => [choice.label, choice.note].some((one) => one?.toLowerCase() === wanted));
    if (exact.length !== 1) throw new Error(`“${input.value.trim()}” has several matches`);
    return exact[0].value;
  };
  const keys = keymap({
    ArrowDown: () => mark(active + 1),
    ArrowUp: () => mark(active - 1),
    Enter: () => !embedded && choices.length > 0 && pick(marked()),
  });
  // A key that chooses may come before the answer to what was typed, and must not take a match of something older.
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const chooses = /^(Enter|ArrowUp|ArrowDown)$/.test(event.key) || (embedded && event.key === "Tab");
    if (chooses && !event.isComposing && listed !== input.value) holdKeys(() => searched, event);
    else keys(event);
  };
  const input = h("input", {
    role: "combobox",
    placeholder: label,
    "aria-label": label,
    "aria-controls": id,
    "aria-expanded": true,
    spellcheck: "false",
    autocomplete: "off",
    value: text,
    oninput: () => {
      searched = search();
    },
    onkeydown,
  });
  const focus = () => {
    input.focus();
    input.setSelectionRange(input.value.length, input.value.length);
  };
  return { element: h("div", { class: "picker" }, input, list), focus, marked, named, text: () => input.value };
}

/**
 * A finder over a fixed list. Labels that equal the text come first, then those that start with it, then the rest.
 * @template T
 * @param {Choice<T>[]} all
 * @returns {(text: string) => Found<T>}
 */
export const among =
  (all, limit = 200) =>
  (text) => {
    const wanted = text.toLowerCase();
    const rank = (/** @type {Choice<T>} */ { label }) => {
      if (label.toLowerCase() === wanted) return 0;
      return label.toLowerCase().startsWith(wanted) ? 1 : 2;
    };
    const matches = all.filter(({ label }) => label.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
    return { choices: matches.slice(0, limit), more: Math.max(0, matches.length - limit) };
  };

/**
 * @param {string | null} [table] By default, every record table.
 * @returns {(text: string) => Promise<Found<string>>}
 */
export const entitiesOf =
  (table, limit = 50) =>
  async (text) => {
    /** @type {{ids: string[], total: number, names: Record<string, Name>}} */
    const { ids, total, names } = await get("search", { text, table, limit });
    const alike = (/** @type {Name} */ one) =>
      ids.filter((id) => names[id].name === one.name && names[id].table === one.table).length > 1;
    const choices = ids.map((id) => {
      const one = names[id];
      const [label, more] = namePartsOf(id);
      // What it refers to is shown if others have the same name, or if that is why it was found.
      const unclear = one.name && one.about && (alike(one) || !label.toLowerCase().includes(text.toLowerCase()));
      const note = (table ? plainText(one.key ?? null) : one.table) ?? "";
      return { label, value: id, detail: unclear ? ` · ${one.about}` : more, note: note === label ? "" : note };
    });
    return { choices, more: total - ids.length };
  };

/**
 * @template T
 * @param {DOMRect} anchor @param {string} label @param {Finder<T>} find
 * @returns {Promise<T | undefined>}
 */
export const choose = (anchor, label, find) =>
  new Promise((resolve) => {
    const pick = (/** @type {T} */ value) => {
      resolve(value);
      close();
    };
    const { element, focus } = picker({ label, find, pick });
    const close = float(element, anchor, { closed: () => resolve(undefined) });
    focus();
  });
