// Pasting a block of cells, from this page or from a spreadsheet.
/** @import {Column, Row} from "../types.js" */
/** @import {Grid} from "../grid/grid.js" */
/** @import {Plan} from "./overwrite.js" */
/** @import {TableView} from "./view.js" */
import { tellDone } from "../edit/undo.js";
import { MOST_ROWS } from "../grid/selection.js";
import { layoutOf, valueWhenCopied } from "../model/copied.js";
import { valueOf } from "../model/edits.js";
import { parseTsv, unguarded } from "../model/tsv.js";
import { counted, countText, exactText } from "../model/values.js";
import { tell } from "../ui/toast.js";
import { columnsByHeading, rowsByKey } from "./match.js";
import { intendedRows } from "./origin.js";
import { mustBeEditable, overwrite } from "./overwrite.js";

/**
 * @typedef {object} Block
 * @property {Column[]} columns
 * @property {number} height
 * @property {boolean} repeats It is the clipboard several times over, to fill the selection.
 * @property {boolean} headed
 * @property {(line: number, at: number) => string | undefined} text Undefined past the end of a short line.
 * @property {(line: number, at: number) => boolean | undefined} isBlank Whether an empty cell is empty text, and not
 *   null. Undefined if the block is not this page's own copy.
 */

/** @param {TableView} view @param {Grid} grid @param {string} clipboard @returns {Block} */
function readBlock(view, grid, clipboard) {
  const { left, width, height } = grid.selection;
  const layout = layoutOf(clipboard);
  const all = parseTsv(clipboard).map((line) => line.map(unguarded));
  const across = all.reduce((most, line) => Math.max(most, line.length), 0);
  if (left + across > grid.columns.length)
    throw new Error(
      `Nothing was pasted: the clipboard has ${across} columns, and there is room for ${grid.columns.length - left}`,
    );
  const under = grid.columns.slice(left, left + across);
  const mayBeHeaded = layout ? layout.headed : all.length > 1 && all[0].length === across;
  const named = mayBeHeaded ? columnsByHeading(all[0], under, view.columns) : null;
  const headed = layout ? layout.headed : named !== null;
  const lines = headed ? all.slice(1) : all;
  const repeats = width % across === 0 && height % lines.length === 0 && width * height > across * lines.length;
  const blanks = layout && new Set(layout.blanks);
  if ((repeats ? height : lines.length) > MOST_ROWS)
    throw new Error(`Nothing was pasted: the most at once is ${countText(MOST_ROWS)} rows`);
  return {
    columns: repeats && width > across ? grid.columns.slice(left, left + width) : (named ?? under),
    height: repeats ? height : lines.length,
    repeats,
    headed,
    text: (line, at) => lines[line % lines.length][at % across],
    isBlank: (line, at) => blanks?.has(`${line % lines.length},${at % across}`),
  };
}

/**
 * The ids of the rows that the block covers, as far as there are any.
 * @param {TableView} view @param {Grid} grid @param {Block} block
 */
async function coveredIds(view, grid, block) {
  const { selection } = grid;
  const [first] = selection.ends;
  if (selection.height === block.height) return selection.ids();
  return view.rows.idsBetween(first, { row: first.row + block.height - 1, column: 0 });
}

/**
 * The columns of the block that tell which row a line is: the id, or else the whole key. A block of nothing but keys
 * is meant to change them, so it has none.
 * @param {TableView} view @param {Block} block
 */
function identifyingColumns(view, { columns, repeats }) {
  const id = columns.filter(({ path }) => path === "$id");
  const keys = view.columns.filter(({ field }) => field.key);
  if (repeats) return [];
  if (id.length) return id;
  return keys.every((key) => columns.includes(key)) && columns.length > keys.length ? keys : [];
}

/** The place in `rows` for each line. @param {TableView} view @param {Block} block @param {(Row | undefined)[]} rows */
function placesOfLines(view, block, rows) {
  const keys = identifyingColumns(view, block);
  if (!keys.length) return [...rows.keys()];
  const keyOfLine = (/** @type {number} */ line) =>
    keys.map((column) => block.text(line, block.columns.indexOf(column)));
  const keyOfRow = (/** @type {Row} */ row) =>
    keys.map((column) => exactText(column.field, valueOf({ table: view.table, row, column })));
  return rowsByKey(
    rows.map((_, line) => JSON.stringify(keyOfLine(line))),
    rows.map((row) => row && JSON.stringify(keyOfRow(row))),
  );
}

/**
 * What a line gives to each column that can take it. An empty cell is null where that is allowed, as in an import.
 * @param {Block} block @param {number} line
 */
function cellsOfLine(block, line) {
  return block.columns.flatMap((column, at) => {
    const [text, isBlank] = [block.text(line, at), block.isBlank(line, at)];
    if (!column.editable || text === undefined) return [];
    const value = text === "" && column.field.nullable && !isBlank ? null : text;
    return [{ column, text, value, isExact: isBlank !== undefined }];
  });
}

/**
 * @param {TableView} view @param {Plan} plan @param {ReturnType<typeof cellsOfLine>} given @param {Row} row
 * @param {number} number
 */
function planChanges(view, plan, given, row, number) {
  for (const { column, text, value, isExact } of given) {
    const cell = { table: view.table, row, column };
    const [present, copied] = [valueOf(cell), valueWhenCopied(cell)];
    // A spreadsheet does not tell null from empty text, so its empty cell leaves either alone.
    const readsTheSame = text === exactText(column.field, present);
    if (readsTheSame && (!isExact || (value === null) === (present === null))) continue;
    plan.changes.push({ cell, number, value, present, seen: copied === undefined ? present : copied });
  }
}

/** @param {TableView} view @param {Plan} plan @param {ReturnType<typeof cellsOfLine>} given @param {number} number */
function planAddition(view, plan, given, number) {
  // A key that is left empty is made up, as for any new row.
  const filled = given.filter(({ column, text }) => text !== "" || !column.field.key);
  const texts = Object.fromEntries(filled.map(({ column, value }) => [column.path, value]));
  plan.additions.push({ number, op: { op: "create", table: view.table.name, texts } });
}

/** @param {TableView} view @param {Grid} grid @param {string} clipboard @param {AbortSignal} abandoned */
export async function paste(view, grid, clipboard, abandoned) {
  const start = { row: grid.selection.ends[0].row, column: grid.selection.left };
  const block = readBlock(view, grid, clipboard);
  mustBeEditable(view, block.columns);
  const under = await coveredIds(view, grid, block);
  const keyed = identifyingColumns(view, block).length > 0;
  const ids = block.repeats ? under : await intendedRows(view, grid, block.height, under, keyed);
  if (!ids) return;
  if (ids.length < block.height && view.table.kind !== "record")
    throw new Error(`Nothing was pasted: the clipboard has ${block.height} rows, and there is room for ${ids.length}`);
  const living = new Map((await view.rows.read(ids)).map((row) => [row.id, row]));
  const rows = Array.from({ length: block.height }, (_, place) => living.get(ids[place]));
  const places = placesOfLines(view, block, rows);

  /** @type {Plan} */
  const plan = { verb: "Paste", form: "texts", changes: [], additions: [] };
  places.forEach((place, line) => {
    const [row, number] = [rows[place], start.row + place + 1];
    if (row) planChanges(view, plan, cellsOfLine(block, line), row, number);
    else if (place >= ids.length) planAddition(view, plan, cellsOfLine(block, line), number);
  });
  const notes = [
    ids !== under && "into the rows that were copied",
    plan.additions.length > 0 && `adding ${counted(plan.additions.length, "row")}`,
    places.some((place, line) => place !== line) && "matching rows by key",
    block.headed && "passing over the headings",
    living.size < ids.length && `leaving out ${counted(ids.length - living.size, "deleted row")}`,
  ].filter(Boolean);
  if (!plan.changes.length && !plan.additions.length) {
    tell(["Nothing differs from the cells", ...notes].join(", "));
    return;
  }

  view.holdInPlace();
  const written = await overwrite(view, plan);
  if (!written) return;
  const addedInOrder = !plan.additions.length || (!view.rows.query.sort.length && !view.isNarrowed());
  if (addedInOrder && !grid.lifetime.aborted && !abandoned.aborted) {
    const end = { row: start.row + block.height - 1, column: start.column + block.columns.length - 1 };
    const pasted = [...new Set([...living.keys(), ...written.ids])];
    grid.select({ ...start, id: pasted[0] }, { ...end, id: pasted.at(-1) }, pasted);
  }
  const cells = plan.changes.length + plan.additions.length * block.columns.length;
  tellDone([`Pasted ${counted(cells, "cell")}`, ...notes].join(", "), written);
}
