// Values as text: for people, and for the server to read back.
/** @import {Field, Value} from "../types.js" */
import { about, nameOf } from "./names.js";

/** A list, an array or a struct. @param {Field} field */
export const isCompound = (field) => Boolean(field.list || field.count || field.type === "struct");
/** @param {Field} field */
export const isInteger = (field) => !isCompound(field) && /^[iu]\d/.test(field.type);
/** @param {Field} field */
export const isNumber = (field) => !isCompound(field) && /^[iuf]\d/.test(field.type);
/** @param {Field} field @param {string} type */
export const isScalarOf = (field, type) => !isCompound(field) && field.type === type;

/** Where two names have one value, the later is a former name, which is not offered. @param {Field} field */
export function currentNames({ names = [] }) {
  const seen = new Set();
  return names.filter(({ value }) => !seen.has(value) && seen.add(value));
}

/** @param {Field} field */
export function typeText(field) {
  const type = field.type === "ref" && field.target ? `→ ${field.target}` : field.type;
  if (field.list) return `${type}[]`;
  return field.count ? `${type}[${field.count}]` : type;
}

/** @param {Value} value */
export function plainText(value) {
  if (value === null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** @param {Value} one @param {Value} other */
export const sameValue = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** The form that the server reads back as the same value. @param {Field} field @param {Value} value */
export function exactText(field, value) {
  if (value === null || !isScalarOf(field, "ref")) return plainText(value);
  const target = about(value);
  // A key is looked up in the field's own target, and only an id finds an entity elsewhere.
  const isInTarget = field.target && (target?.missing_from ?? target?.table) === field.target;
  return (isInTarget && plainText(target?.key ?? null)) || value;
}

/** @param {Field} field @param {Value} value @returns {string} */
export function shownText(field, value) {
  if (value === null) return "null";
  if (field.list || field.count) {
    const item = { ...field, list: false, count: 0 };
    return `[${value
      .slice(0, 100)
      .map((/** @type {Value} */ one) => shownText(item, one))
      .join(", ")}]`;
  }
  if (field.fields)
    return `{${field.fields.map((member) => `${member.name}: ${shownText(member, value[member.name] ?? null)}`).join(", ")}}`;
  return field.type === "ref" ? nameOf(value) : String(value);
}

/** A float shows six digits, so that a live column holds still. @param {Field} field @param {Value} value */
export function numberText(field, value) {
  if (isInteger(field) || typeof value !== "number" || Number.isInteger(value)) return String(value);
  const rounded = Math.abs(value) >= 1e5 ? value.toFixed(1) : value.toPrecision(6);
  return String(Number(rounded));
}

const numbers = new Intl.NumberFormat("en");
/** @param {number} count */
export const countText = (count) => numbers.format(count);
/** @param {number} count @param {string} one @param {string} [many] */
export const counted = (count, one, many = `${one}s`) => `${countText(count)} ${count === 1 ? one : many}`;

/** @param {number} bytes */
export function bytesText(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power && amount < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {string} text @param {number} length */
export const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text);
