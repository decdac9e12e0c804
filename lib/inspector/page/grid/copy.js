// Copying a grid's selection for a spreadsheet.
/** @import {Column, Row} from "../types.js" */
/** @import {Grid} from "./grid.js" */
import { noteLayout } from "../model/copied.js";
import { formatTsv, guarded } from "../model/tsv.js";
import { counted, exactText, isNumber } from "../model/values.js";
import { attempt, copyText, tell } from "../ui/toast.js";
import { holdKeys } from "../ui/typeahead.js";

/** @typedef {{rows: Row[], columns: Column[]}} Block */

/** @param {Grid} grid */
export const selectedColumns = (grid) => grid.columns.slice(grid.selection.left, grid.selection.right + 1);

/** @param {Grid} grid */
export const selectedRows = async (grid) => grid.source.read(await grid.selection.ids());

/** The block as text for the clipboard. @param {Grid} grid @param {Block} block @param {boolean} headed */
function textOf(grid, { rows, columns }, headed) {
  /** @type {string[]} */
  const blanks = [];
  const lines = rows.map((row, line) =>
    columns.map((column, at) => {
      const value = grid.valueAt(row, column);
      if (value === "") blanks.push(`${line},${at}`);
      return guarded(exactText(column.field, value), isNumber(column.field) || typeof value === "number");
    }),
  );
  const text = formatTsv(headed ? [columns.map((column) => guarded(column.title)), ...lines] : lines);
  noteLayout(text, { headed, blanks });
  grid.copied.emit({ rows, columns });
  return text;
}

/** @param {Block} block */
const sizeText = ({ rows, columns }) => counted(rows.length * columns.length, "cell");

/** @param {Grid} grid @returns {Promise<Block>} */
export async function copySelection(grid, withHeadings = false) {
  const block = { columns: selectedColumns(grid), rows: await selectedRows(grid) };
  await copyText(textOf(grid, block, withHeadings), sizeText(block));
  return block;
}

/**
 * The event's clipboard needs no permission, but cannot wait for rows to come.
 * @param {Grid} grid @param {ClipboardEvent} event @returns {Promise<Block>}
 */
export async function copyForEvent(grid, event) {
  const { source } = grid;
  const ids = grid.selection.knownIds();
  const rows = ids?.flatMap((id) => source.at(source.indexOf(id)) ?? []) ?? [];
  if (!event.clipboardData || rows.length !== ids?.length) return copySelection(grid);
  const block = { columns: selectedColumns(grid), rows };
  event.clipboardData.setData("text/plain", textOf(grid, block, false));
  tell(`Copied ${sizeText(block)}`);
  return block;
}

/**
 * Handles a copy, a cut or a paste while the grid has the focus. Keys wait for it.
 * @param {Grid} grid @param {"copy" | "cut" | "paste"} type
 * @param {(event: ClipboardEvent, abandoned: AbortSignal) => unknown} handle
 */
export function onClipboard(grid, type, handle) {
  const listener = (/** @type {ClipboardEvent} */ event) => {
    if (document.activeElement !== grid.element) return;
    event.preventDefault();
    holdKeys((abandoned) => attempt(() => handle(event, abandoned)));
  };
  document.addEventListener(type, listener, { signal: grid.lifetime });
}

/** @param {Grid} grid */
export const enableCopy = (grid) =>
  onClipboard(grid, "copy", (event) => grid.source.total > 0 && copyForEvent(grid, event));
