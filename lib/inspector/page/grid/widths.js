// First widths for columns, from a sample of their rows.
/** @import {Column, Row} from "../types.js" */
import { countText, currentNames, isNumber, isScalarOf, numberText, shownText, typeText } from "../model/values.js";

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/**
 * Wide enough for all these rows, since a number that is cut would be misread.
 * @param {Column} column @param {Row[]} rows
 */
export const numberWidth = ({ field, read }, rows) =>
  22 + Math.ceil(8.5 * Math.max(0, ...rows.map((row) => numberText(field, read(row)).length)));

/** @param {Column[]} columns @param {Row[]} rows @param {number} room What all of them may fill. */
export function fittingWidths(columns, rows, room) {
  ruler.font = `13px ${getComputedStyle(document.body).fontFamily}`;
  const measure = (/** @type {string} */ text) => ruler.measureText(text.slice(0, 120)).width;
  const wanted = columns.map((column) => {
    const { field, title, read } = column;
    const texts = rows
      .map((row) => shownText(field, read(row)))
      .sort((a, b) => b.length - a.length)
      .slice(0, 4);
    if (isScalarOf(field, "enum")) texts.push(...currentNames(field).map(({ name }) => name));
    const trim = ["ref", "enum", "flags", "id", "json", "bytes"].includes(field.type) ? 44 : 28;
    // Digits are drawn all alike, as wide as a 0, and each flag has a tag around it.
    const content =
      Math.max(
        0,
        ...texts.map(
          (text) =>
            measure(text.replace(/\d/g, "0")) + (field.type === "flags" ? 16 * (text.split("|").length - 1) : 0),
        ),
      ) + trim;
    const chips =
      field.list && field.type === "ref" ? 12 * Math.max(0, ...rows.map((row) => read(row)?.length ?? 0)) : 0;
    // An empty table is about to be filled in.
    const least = !rows.length && (field.list || ["text", "ref"].includes(field.type)) ? 180 : 64;
    const heading = Math.max(measure(title) * 1.06 + (field.key ? 56 : 39), measure(typeText(field)) * 0.85 + 20);
    return Math.ceil(
      Math.max(least, Math.min(heading, 240), isNumber(field) ? numberWidth(column, rows) : content + chips),
    );
  });
  // Long text gets what room there is, and is cut only to keep other columns in sight.
  let cap = 720;
  while (cap > 240 && wanted.reduce((sum, width) => sum + Math.min(width, cap), 0) > room) cap -= 10;
  const widths = wanted.map((width) => Math.min(width, cap));
  // Rows further down may have longer text, so that gets some of what is left.
  const wordy = columns.map(({ field }) => ["text", "ref", "json"].includes(field.type));
  const share = (room - widths.reduce((sum, width) => sum + width, 0)) / (wordy.filter(Boolean).length || 1);
  return widths.map(
    (width, index) => width + (wordy[index] ? Math.floor(Math.max(0, Math.min(share, width * 0.6))) : 0),
  );
}

/**
 * How many columns stay put when the rest scroll: those up to the rows' names, if that leaves most of the room.
 * @param {Column[]} columns @param {number[]} widths @param {string} label @param {number} room
 */
export function frozenCount(columns, widths, label, room) {
  const count = columns.findIndex(({ path }) => path === label) + 1;
  const span = (/** @type {number} */ end) => widths.slice(0, end).reduce((sum, width) => sum + width, 0);
  return span(widths.length) > room && span(count) < 0.4 * room ? count : 0;
}

/** @param {number} total */
export const gutterWidth = (total) => Math.max(44, 18 + 7 * countText(total).length);
