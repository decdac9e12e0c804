// What the user has typed and the database does not have: edits that were not saved, and the SQL being written.
/** @import {Cell, Value} from "../types.js" */
import { recall, recallInTab, remember, rememberInTab } from "./prefs.js";
import { Signal } from "./signal.js";

/**
 * An edit of one cell that was not saved. It is plain data, so that it can outlast the page.
 * @typedef {object} Draft
 * @property {string} table
 * @property {string} id
 * @property {string} path
 * @property {string} title Of the cell.
 * @property {string} text As it was typed.
 * @property {Value} expect What the cell held when the edit began.
 * @property {string} reason
 * @property {Value} [value] Absent unless saving it as it is can succeed.
 * @property {Conflict} [conflict]
 */

/** @typedef {{value: Value, text: string, count: number}} Conflict The other value, and how many there have been. */

/** @type {Draft[]} */
export let drafts = recallInTab("drafts", []);
/** @type {Signal} */
export const draftsChanged = new Signal();

/** @param {Draft[]} all */
function setDrafts(all) {
  drafts = all;
  rememberInTab("drafts", all);
  draftsChanged.emit();
}

/** @param {...Draft} added */
export const keepDrafts = (...added) => setDrafts([...drafts, ...added]);
/** @param {...Draft} dropped */
export const dropDrafts = (...dropped) => setDrafts(drafts.filter((draft) => !dropped.includes(draft)));

/** @param {Cell} cell */
export const draftsOf = ({ table, row, column }) =>
  drafts.filter(({ id, path, table: name }) => id === row.id && path === column.path && name === table.name);

/** This tab's, or in a new tab the last that any had. @returns {string | null} */
export const sqlDraft = () => recallInTab("sql:draft", null) ?? recall("sql:draft", null);

/** @param {string} sql */
export function keepSqlDraft(sql) {
  rememberInTab("sql:draft", sql);
  remember("sql:draft", sql);
}
