// Writing. Requests go one at a time, so that quick edits and an undo after them arrive in their order.
/** @import {Cell, Op, Value} from "../types.js" */
/** @import {Action, Way} from "./own.js" */
import { ApiError, post, tick } from "../net/api.js";
import { about, nameOf } from "./names.js";
import { newAction, noteStep, noteTaken, noteTransient } from "./own.js";
import { presentPlace } from "./renames.js";
import { Signal } from "./signal.js";
import { holdsEntities, learnHistory, store, tablesWhere } from "./store.js";
import { clipped, isCompound, plainText } from "./values.js";

/** @typedef {{ids: string[], action: Action}} Written */

/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let unanswered = 0;
let reshaping = 0;

/** A write has been answered, well or not, so what is shown should be read again. @type {Signal} */
export const wrote = new Signal();
/** This tab has made these operations. @type {Signal<Op[]>} */
export const committed = new Signal();
/** This tab is about to undo or redo. @type {Signal} */
export const beforeUndoOrRedo = new Signal();
/** A cell has begun or ceased to show a value that the server has not yet confirmed. @type {Signal} */
export const unconfirmedChanged = new Signal();
/** @type {Signal<string>} */
export const warned = new Signal();

export const isWriting = () => unanswered > 0;

/** Whether a change of the tables is likely to be this tab's own, and so no surprise to its user. */
export const isReshaping = () => reshaping > 0;

/** Runs a write that may change the tables. @template T @param {() => Promise<T>} write */
export async function whileReshaping(write) {
  reshaping++;
  try {
    return await write();
  } finally {
    reshaping--;
  }
}

/** Runs `work` once all earlier writes are answered. @template T @param {() => Promise<T>} work */
export function inTurn(work) {
  unanswered++;
  const finished = queue.then(work).finally(() => unanswered--);
  queue = finished.catch(() => {});
  return finished;
}

/** @param {string} route @param {Record<string, unknown>} body */
async function send(route, body) {
  try {
    const answer = await post(route, body);
    learnHistory(answer);
    if (answer.warning) warned.emit(answer.warning);
    return answer;
  } finally {
    wrote.emit();
  }
}

/** @param {Op} op */
function isTransient({ table, link, grid, layer, id, ids }) {
  const entity = id ?? (Array.isArray(ids) ? ids[0] : "");
  let name = table ?? about(String(entity))?.table;
  if (link) name = `$link:${link}`;
  if (grid) name = `$grid:${grid}:${layer}`;
  return store.tables.get(String(name))?.transient;
}

/**
 * One undo step.
 * @param {string | Action} what Its label; or for each move of a drag, the one action that they make together.
 * @param {Op[]} ops
 * @returns {Promise<Written>}
 */
export function commit(what, ops) {
  const action = typeof what === "string" ? newAction(what) : what;
  return inTurn(async () => {
    const { ids, step } = await send("batch", { label: action.label, ops, amend: action.steps.at(-1)?.id });
    if (step) noteStep(action, step);
    else if (ops.some(isTransient)) noteTransient(action);
    committed.emit(ops);
    return { ids, action };
  });
}

/** @param {string} label @param {string} sql @param {number} limit Of the rows of each result. */
export function runSql(label, sql, limit) {
  const action = newAction(label);
  return inTurn(async () => {
    /** @type {{results: import("../types.js").Result[], step?: string | null}} */
    const { results, step } = await send("sql", { label, sql, limit });
    const changes = results.reduce((sum, result) => sum + result.changes, 0);
    const hasTransients = tablesWhere((table) => table.transient && table.kind !== "system").length > 0;
    if (step) noteStep(action, step);
    else if (changes && hasTransients) noteTransient(action);
    return { results, changes, action };
  });
}

/** Call it within `inTurn`. @param {Way} way @param {string[]} ids Of the steps. */
export async function takeSteps(way, ids) {
  beforeUndoOrRedo.emit();
  try {
    await whileReshaping(() => send(way, { ids }));
    noteTaken(way, ids);
  } catch (error) {
    if (error instanceof ApiError) noteTaken(way, ids.slice(0, error.details.taken ?? 0));
    throw error;
  }
}

/** Values that are on their way, with when they were answered. @type {Map<string, {value: Value, done: number}>} */
const sent = new Map();
const keyOf = (/** @type {Cell} */ { table, row, column }) => JSON.stringify([table.name, row.id, column.path]);

/** @param {Cell} cell */
export const cellTitle = ({ table, row, column }) =>
  `${clipped(column.title, 40)} of ${clipped(holdsEntities(table) ? (row.name ?? nameOf(row.id)) : table.name, 40)}`;

/** @param {Cell} cell */
export const settingOf = (cell) => newAction(`Set ${cellTitle(cell)}`);

/** What a cell holds. An edit of this tab's counts if the row was read before it was made. @param {Cell} cell */
export function valueOf(cell) {
  const edit = sent.size ? sent.get(keyOf(cell)) : undefined;
  return edit && cell.row.asked < edit.done ? edit.value : cell.column.read(cell.row);
}

/**
 * Shows the value at once, and takes it back if it is refused.
 * @param {Cell} cell @param {Value} value
 * @param {Value} expect With undefined, it overwrites whatever is there.
 */
export async function setCell(cell, value, expect, action = settingOf(cell)) {
  const { table = cell.table, path } = presentPlace(cell.table.name, cell.column.path);
  const { row } = cell;
  const column = { ...cell.column, path };
  const key = keyOf({ table, row, column });
  const edit = { value, done: Infinity };
  const forget = () => {
    if (sent.get(key) === edit) sent.delete(key);
  };
  // As `values`, a struct would keep the members that were left out.
  const whole = isCompound(column.field) && value !== null;
  const op = {
    op: "set",
    table: table.name,
    id: row.id,
    [whole ? "texts" : "values"]: { [column.path]: whole ? plainText(value) : value },
    expect: expect === undefined ? undefined : { [column.path]: expect },
  };
  sent.set(key, edit);
  unconfirmedChanged.emit();
  try {
    await commit(action, [op]);
    edit.done = tick();
    wrote.emit();
    setTimeout(forget, 60_000);
  } catch (error) {
    forget();
    unconfirmedChanged.emit();
    throw error;
  }
}
