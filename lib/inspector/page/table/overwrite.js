// Writing to many cells as one undo step, all or nothing. A value that the user has not seen is never overwritten
// without asking.
/** @import {Cell, Column, Op, Value} from "../types.js" */
/** @import {Block} from "../grid/copy.js" */
/** @import {Grid} from "../grid/grid.js" */
/** @import {TableView} from "./view.js" */
import { tellDone } from "../edit/undo.js";
import { selectedColumns, selectedRows } from "../grid/copy.js";
import { cellTitle, commit, valueOf } from "../model/edits.js";
import { clipped, counted, countText, plainText, sameValue, shownText } from "../model/values.js";
import { actualOf, ApiError } from "../net/api.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { holdKeys } from "../ui/typeahead.js";

/**
 * @typedef {object} Change
 * @property {Cell} cell
 * @property {number} number Of its row, as the grid counts, for messages.
 * @property {Value} value
 * @property {Value} seen What the user takes the cell to hold.
 * @property {Value} present What it is known to hold.
 */

/**
 * @typedef {object} Plan
 * @property {string} verb For the step's label, and messages: "Paste".
 * @property {"values" | "texts"} form
 * @property {Change[]} changes
 * @property {{number: number, op: Op}[]} additions
 */

const LISTED = 8;

/** @param {TableView} view @param {Column[]} columns */
export function mustBeEditable(view, columns) {
  if (!columns.some((column) => column.editable)) throw new Error(view.whyReadOnly());
}

/** @param {Change[]} stale @param {boolean} again */
function askAbout(stale, again) {
  const text = (/** @type {Change} */ { cell }, /** @type {Value} */ value) =>
    h("td", {}, clipped(shownText(cell.column.field, value), 60));
  const line = (/** @type {Change} */ change) =>
    h(
      "tr",
      {},
      h("th", {}, cellTitle(change.cell)),
      text(change, change.seen),
      text(change, change.present),
      h("td", {}, change.value === null ? "null" : clipped(plainText(change.value), 60)),
    );
  const headings = ["Cell", "Was", "Is now", "Yours"].map((title) => h("th", {}, title));
  const body = h(
    "div",
    { class: "overtaken" },
    h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, stale.slice(0, LISTED).map(line))),
    stale.length > LISTED && h("p", {}, `and ${countText(stale.length - LISTED)} more`),
  );
  const title = `${counted(stale.length, "cell has", "cells have")} changed ${again ? "again" : "meanwhile"}`;
  // Without "Overwrite any value", cells that the program writes every frame could never be set.
  const labels = { theirs: "Keep theirs", mine: "Overwrite", ...(again && { any: "Overwrite any value" }) };
  return ask(title, body, labels);
}

/** An operation for each row. @param {Plan} plan @param {boolean} expecting */
function operationsOf({ form, changes, additions }, expecting) {
  const sets = [...Map.groupBy(changes, ({ cell }) => cell.row.id)].map(([id, own]) => {
    const byPath = (/** @type {"value" | "present"} */ member) =>
      Object.fromEntries(own.map((change) => [change.cell.column.path, change[member]]));
    const expect = expecting ? byPath("present") : undefined;
    return {
      number: own[0].number,
      op: { op: "set", table: own[0].cell.table.name, id, [form]: byPath("value"), expect },
    };
  });
  return [...sets, ...additions];
}

/** @param {TableView} view @param {Change[]} changes @returns {Promise<boolean>} Whether any holds something new. */
async function readAgain(view, changes) {
  const rows = await view.rows.lookUp([...new Set(changes.map(({ cell }) => cell.row.id))]);
  for (const change of changes) {
    const row = rows.get(change.cell.row.id);
    if (row) change.present = change.cell.column.read(row);
  }
  return changes.some(({ seen, present }) => !sameValue(seen, present));
}

/**
 * Keys wait, or they would edit cells that still show the old values.
 * @param {TableView} view @param {string} label @param {Op[]} ops
 */
function commitAndShow(view, label, ops) {
  const shown = commit(label, ops).then(async (written) => {
    await view.rows.reload();
    return written;
  });
  holdKeys(() => Promise.allSettled([shown]));
  return shown;
}

/**
 * Leaves in `plan.changes` those that were made.
 * @param {TableView} view @param {Plan} plan
 * @returns {Promise<import("../model/edits.js").Written | undefined>} Undefined if the user chose to change nothing.
 */
export async function overwrite(view, plan) {
  let expecting = true;
  let asked = false;
  while (true) {
    const stale = plan.changes.filter(({ seen, present }) => !sameValue(seen, present));
    if (stale.length) {
      const answer = await askAbout(stale, asked);
      if (!answer) return undefined;
      if (answer === "theirs") plan.changes = plan.changes.filter(({ seen, present }) => sameValue(seen, present));
      for (const change of stale) change.seen = change.present;
      expecting = answer !== "any";
      asked = true;
    }
    const work = operationsOf(plan, expecting);
    if (!work.length) return undefined;
    const what = plan.changes.length ? counted(plan.changes.length, "cell") : counted(work.length, "row");
    try {
      const ops = work.map(({ op }) => op);
      return await commitAndShow(view, `${plan.verb} ${what} in ${view.table.name}`, ops);
    } catch (error) {
      if (actualOf(error) !== undefined && (await readAgain(view, plan.changes))) continue;
      if (!(error instanceof ApiError) || error.code === "offline") throw error;
      const { op } = error.details;
      const place = op === undefined ? "" : `Row ${countText(work[op].number)}: `;
      throw new Error(`Nothing was changed. ${place}${error.message}`, { cause: error });
    }
  }
}

/**
 * Makes cells null, or where they cannot be, what a new row has.
 * @param {TableView} view @param {Block} block @param {"Clear" | "Cut"} verb
 */
export async function clearCells(view, { rows, columns }, verb) {
  mustBeEditable(view, columns);
  const top = view.grid?.selection.ends[0].row ?? 0;
  const changes = rows.flatMap((row, line) =>
    columns.flatMap((column) => {
      const cell = { table: view.table, row, column };
      const value = column.field.nullable ? null : column.fallback;
      const present = valueOf(cell);
      const isChange = column.editable && !sameValue(value, present);
      return isChange ? [{ cell, number: top + line + 1, value, present, seen: present }] : [];
    }),
  );
  view.holdInPlace();
  /** @type {Plan} */
  const plan = { verb, form: "values", changes, additions: [] };
  const written = await overwrite(view, plan);
  if (written && verb === "Cut") tellDone(`Cut ${counted(plan.changes.length, "cell")}`, written);
}

/** @param {TableView} view @param {Grid} grid */
export async function clearSelection(view, grid) {
  const columns = selectedColumns(grid);
  await clearCells(view, { columns, rows: await selectedRows(grid) }, "Clear");
}
