// Small parts that every view uses.
/** @import {Child} from "./dom.js" */
/** @import {IconName} from "./icons.js" */
import { about, isMissing, nameOf, namePartsOf } from "../model/names.js";
import { hrefOf } from "../model/route.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { keyText } from "./keys.js";

/** @typedef {(event: MouseEvent & {currentTarget: HTMLElement}) => void} Click */

/** @param {string} label @param {string} [chord] */
const tip = (label, chord) => (chord ? `${label} (${keyText(chord)})` : label);

/** @param {string} label @param {Click} onclick @param {{icon?: IconName, look?: string, chord?: string}} [more] */
export const button = (label, onclick, { icon: name, look = "", chord } = {}) =>
  h(
    "button",
    { type: "button", class: `button ${look}`, title: name && tip(label, chord), "aria-label": label, onclick },
    name && icon(name),
    h("span", {}, label),
  );

/** @param {IconName} name @param {string} label @param {Click} onclick @param {string} [chord] */
export const iconButton = (name, label, onclick, chord) =>
  h(
    "button",
    { type: "button", class: "button quiet square", title: tip(label, chord), "aria-label": label, onclick },
    icon(name),
  );

/** What stands in for content that is absent, still coming, or failed. @param {string} title @param {...Child} more */
export const notice = (title, ...more) =>
  h(
    "div",
    { class: "notice" },
    h("strong", {}, title),
    more.map((part) => (typeof part === "string" ? part && h("p", {}, part) : part)),
  );

export const transientBadge = () =>
  h("span", { class: "badge", title: "It is never saved, and has no undo" }, "transient");

export const loading = (text = "Loading…") => h("div", { class: "notice loading", role: "status" }, text);

/** @param {string} id */
export const entityRoute = (id) => ({ table: about(id)?.table ?? "$entities", row: id });

/** If the name is a path that does not fit, its folders are cut before its last part. @param {string} id */
export function entityName(id) {
  const [name, more] = namePartsOf(id).map((part) => part.slice(0, 400));
  // A name that is made of several others has more than one path.
  const cut = /\/.*, .*\//.test(name) ? 0 : name.lastIndexOf("/", name.length - 2) + 1;
  const missing = isMissing(id);
  return h(
    "span",
    { class: missing ? "ref missing" : "ref", title: missing && `This row is missing: ${name}` },
    cut > 0 && h("span", { class: "folders" }, name.slice(0, cut)),
    h("span", {}, name.slice(cut)),
    more && h("span", { class: "about" }, more),
  );
}

/** @param {string} id */
export const entityLink = (id) => h("a", { href: hrefOf(entityRoute(id)), title: nameOf(id) }, entityName(id));

/** A hue that stays with a text, from one visit to the next. @param {string} text */
export function hueOf(text) {
  let hash = 0;
  for (const letter of text) hash = (Math.imul(hash, 31) + (letter.codePointAt(0) ?? 0)) >>> 0;
  return Math.round((hash * 137.508) % 360);
}
