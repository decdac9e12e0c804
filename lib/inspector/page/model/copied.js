// What the page knows of its copies beyond their text, which is all that the clipboard carries.
/** @import {Cell, Value} from "../types.js" */
import { committed, valueOf } from "./edits.js";
import { recall, recallInTab, remember, rememberInTab } from "./prefs.js";

/**
 * @typedef {object} Layout
 * @property {boolean} headed Its first line is the headings.
 * @property {string[]} blanks The cells, as "LINE,COLUMN" below the headings, that are empty text and not null.
 */

/**
 * @typedef {object} Origin Where a copy was made.
 * @property {string} table
 * @property {string} view The sort and filters.
 * @property {string} path Of its first column.
 * @property {number} row The position of its first row.
 * @property {string[]} ids
 */

const MOST_ORIGINS = 8;
const MOST_REMEMBERED_ROWS = 200_000;
// These limit what is kept across a reload. The drafts share that storage, and must find room in it.
const MOST_STORED_ROWS = 10_000;
const MOST_STORED_TEXT = 1_000_000;

/** Some systems change the ends of lines on the clipboard. @param {string} text */
function fingerprint(text) {
  const plain = text.replaceAll("\r", "");
  let hash = 0;
  for (let at = 0; at < plain.length; at++) hash = (Math.imul(hash, 31) + plain.charCodeAt(at)) | 0;
  return `${plain.length}:${hash}`;
}

/** Stores the layout where every tab can find it. @param {string} text @param {Layout} layout */
export const noteLayout = (text, layout) => remember("copy", { ...layout, fingerprint: fingerprint(text) });

/** @param {string} text @returns {Layout | undefined} Undefined unless the text is the page's last copy. */
export function layoutOf(text) {
  const last = recall("copy", { fingerprint: "", headed: false, blanks: [] });
  return last.fingerprint === fingerprint(text) ? last : undefined;
}

/**
 * By table and row, and then by path: what cells held when this tab copied them.
 * @type {Map<string, Map<string, Value>>}
 */
const copiedValues = new Map();
/** Of this tab's last copies, the newest last. @type {Origin[]} */
export let origins = recallInTab("copy:origins", []);

for (const [key, values] of recallInTab("copy:values", /** @type {[string, [string, Value][]][]} */ ([])))
  copiedValues.set(key, new Map(values));
addEventListener("pagehide", () => {
  const values = copiedValues.size < MOST_STORED_ROWS ? [...copiedValues].map(([key, row]) => [key, [...row]]) : null;
  const fits = values && JSON.stringify([values, origins]).length < MOST_STORED_TEXT;
  rememberInTab("copy:origins", fits ? origins : []);
  rememberInTab("copy:values", fits ? values : []);
});

/** @param {unknown} table @param {unknown} id */
const keyOf = (table, id) => `${id}${table}`;

/** @param {Cell[]} cells @param {Origin} from */
export function noteCopied(cells, from) {
  if (copiedValues.size > MOST_REMEMBERED_ROWS) copiedValues.clear();
  origins = [...origins, from].slice(-MOST_ORIGINS);
  for (const cell of cells) {
    const key = keyOf(cell.table.name, cell.row.id);
    const values = copiedValues.get(key) ?? new Map();
    values.set(cell.column.path, valueOf(cell));
    copiedValues.set(key, values);
  }
}

/** @param {Origin} origin */
export function forgetOrigin(origin) {
  origins = origins.filter((one) => one !== origin);
}

/** @param {Cell} cell @returns {Value} Undefined if this tab has not copied it, or has itself written it since. */
export const valueWhenCopied = ({ table, row, column }) =>
  copiedValues.get(keyOf(table.name, row.id))?.get(column.path);

committed.on((ops) => {
  for (const { table, id, values, texts } of ops)
    for (const path of Object.keys(values ?? texts ?? {})) copiedValues.get(keyOf(table, id))?.delete(path);
});
