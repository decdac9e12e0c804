// Draws a value in a cell of the grid or of the panel.
/** @import {Field, Value} from "../types.js" */
/** @import {Child} from "./dom.js" */
import { hrefOf } from "../model/route.js";
import { clipped, isCompound, isNumber, isScalarOf, numberText, shownText } from "../model/values.js";
import { entityName, entityRoute } from "./controls.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

const LONGEST = 400; // more would not fit a cell, and would slow its layout
const ITEMS = 20; // the most that are drawn of a list
const HUES = [250, 150, 75, 25, 310, 195, 110, 350];

/** @param {Field} field @param {string} name */
export function tag(field, name) {
  const element = h("span", { class: "tag" }, name);
  const index = field.names?.findIndex((one) => one.name === name) ?? -1;
  if (index >= 0) element.style.setProperty("--hue", String(HUES[index % HUES.length]));
  return element;
}

/** One item of a list of references. @param {string | null} id @param {Child} [more] */
export const chip = (id, more) =>
  h("span", { class: "chip" }, id === null ? h("span", { class: "null" }, "null") : entityName(id), more);

/** @param {Value[]} items */
const rest = (items) => items.length > ITEMS && h("span", { class: "null" }, `${items.length - ITEMS} more`);

/** @param {Field[]} members @param {Value[]} items */
function itemTable(members, items) {
  const line = (/** @type {"th" | "td"} */ kind, /** @type {(member: Field) => string} */ textOf) =>
    h(
      "tr",
      {},
      members.map((member) => h(kind, { class: isNumber(member) && "number" }, clipped(textOf(member), LONGEST))),
    );
  const lines = items
    .slice(0, ITEMS)
    .map((item) => line("td", (member) => shownText(member, item[member.name] ?? null)));
  return h(
    "table",
    { class: "items" },
    line("th", ({ name }) => name),
    lines,
  );
}

/** A list of structs on one line, without the members' names. @param {Field[]} members @param {Value[]} items */
function itemChips(members, items) {
  const textOf = (/** @type {Value} */ item) =>
    members.map((member) => shownText(member, item[member.name] ?? null)).join(" · ");
  return items.slice(0, ITEMS).map((item) => h("span", { class: "chip item" }, clipped(textOf(item), LONGEST)));
}

/**
 * @param {Field} field @param {Value} value @param {string} text
 * @param {boolean} tall It may take several lines.
 * @returns {Child | Child[]}
 */
function contentOf(field, value, text, tall) {
  if (value === null) return h("span", { class: "null" }, "null");
  if (field.list && value.length) {
    if (field.type === "ref") return [...value.slice(0, ITEMS).map((/** @type {Value} */ id) => chip(id)), rest(value)];
    if (field.fields && tall) return [itemTable(field.fields, value), rest(value)];
    if (field.fields) return [...itemChips(field.fields, value), rest(value)];
  }
  if (isCompound(field)) return text;
  switch (field.type) {
    case "bool":
      return h(
        "span",
        { class: "check", role: "checkbox", "aria-checked": value, "aria-label": field.name },
        value && icon("check"),
      );
    case "enum":
      return tag(field, text);
    case "flags":
      return text === "0" ? h("span", { class: "null" }, "none") : text.split("|").map((name) => tag(field, name));
    case "ref":
      return [
        h(
          "a",
          { class: "follow", href: hrefOf(entityRoute(value)), tabindex: -1, "aria-label": `Go to ${text}` },
          icon("follow"),
        ),
        entityName(value),
      ];
    case "f32":
    case "f64":
      return numberText(field, value);
    default:
      return text.replace(/\r?\n/g, " ↵ ");
  }
}

/** @type {WeakMap<Element, {key: string, text: string, owner: string, quiet: number}>} */
const shown = new WeakMap();

/**
 * @param {HTMLElement} element @param {Field} field
 * @param {Value} value Undefined while its row is on the way.
 * @param {string} owner The row's id. A new value for the same one glows, unless it changes all the time.
 */
export function drawValue(element, field, value, owner) {
  const text = value === undefined ? "" : clipped(shownText(field, value), LONGEST);
  const items = field.list && value ? shownText(field, value.slice(0, ITEMS)) + value.length : "";
  const key = `${typeof value} ${isScalarOf(field, "ref") ? value : value === null} ${text} ${items}`;
  const old = shown.get(element);
  const same = old?.owner === owner;
  if (same && old.key === key) return;
  const now = performance.now();
  shown.set(element, { key, text, owner, quiet: now + (same ? 3000 : 500) });
  if (same && now > old.quiet)
    element.animate({ boxShadow: ["inset 0 0 0 99px var(--glow)", "inset 0 0 0 99px transparent"] }, 900);
  if (old?.key === key) return;
  element.removeAttribute("title");
  element.classList.toggle("number", isNumber(field) || (field.type === "any" && typeof value === "number"));
  element.classList.toggle("code", ["id", "bytes", "json"].includes(field.type));
  fill(element, value !== undefined && contentOf(field, value, text, element.matches("dd")));
}

/** Gives a cell its whole text as a tooltip, if not all of it shows. @param {HTMLElement | null} element */
export function explainValue(element) {
  const text = element && shown.get(element)?.text;
  if (!element || !text) return;
  const cut = [element, ...element.querySelectorAll(".ref span")].some(
    (part) => part.scrollWidth > part.clientWidth || part.scrollHeight > part.clientHeight,
  );
  element.title = cut || (element.matches(".number") && element.textContent !== text) ? text : "";
}
