// Reading a typed number, without passing 64 bits through a double.
/** @import {Field} from "../types.js" */
import { isInteger } from "../model/values.js";

/** The field's range, or else its type's. @param {Field} field @returns {(number | bigint)[]} */
export function limitsOf(field) {
  const bound = (/** @type {number | string | undefined} */ given) => Number(String(given).replace("inf", "Infinity"));
  if (field.min !== undefined) return [bound(field.min), bound(field.max)];
  if (!isInteger(field)) return [-Infinity, Infinity];
  const span = 1n << BigInt(field.type.slice(1));
  return field.type[0] === "u" ? [0n, span - 1n] : [-span / 2n, span / 2n - 1n];
}

/** @param {Field} field @param {string} typed @returns {number | string | null} As the API writes it. */
export function parseNumber(field, typed) {
  const text = typed.trim().toLowerCase();
  if (!text && field.nullable) return null;
  const whole = isInteger(field);
  if (!whole && /^(nan|-?inf|-0)$/.test(text)) return text;
  const pattern = whole ? /^[+-]?\d+$/ : /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/;
  if (!pattern.test(text))
    throw new Error(`${text ? `“${typed.trim()}” is not` : "This field needs"} a ${whole ? "whole " : ""}number`);
  const number = whole ? BigInt(text) : Number(text);
  const [min, max] = limitsOf(field);
  if (number < min || number > max) throw new Error(`${text} is outside the range ${min} to ${max}`);
  if (!Number.isFinite(Number(number))) throw new Error(`${text} is too large`);
  return whole && !Number.isSafeInteger(Number(number)) ? String(number) : Number(number);
}
