// Which rows a pasted block is for. A block that has been to a spreadsheet and back does not say which rows it came
// from, and other rows may be in their place by now. So it is compared with the copies that this tab has made.
/** @import {Grid} from "../grid/grid.js" */
/** @import {Origin} from "../model/copied.js" */
/** @import {TableView} from "./view.js" */
import { forgetOrigin, noteCopied, origins } from "../model/copied.js";
import { counted } from "../model/values.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";

/** @param {TableView} view @param {Grid} grid */
export function rememberCopies(view, grid) {
  grid.copied.on(({ rows, columns }) =>
    noteCopied(
      rows.flatMap((row) => columns.map((column) => ({ table: view.table, row, column }))),
      {
        table: view.table.name,
        view: JSON.stringify(view.rows.query),
        path: columns[0].path,
        row: grid.selection.ends[0].row,
        ids: rows.map(({ id }) => id),
      },
    ),
  );
}

/** The copy that a block most likely comes from. @param {string} table @param {string} path @param {number} height */
function likeliestOrigin(table, path, height) {
  const own = origins.filter((origin) => origin.table === table);
  const asTall = own.filter((origin) => origin.ids.length === height);
  const inColumn = (/** @type {Origin} */ origin) => origin.path === path;
  const withOtherLines = height > 1 ? own.filter((origin) => origin.ids.length > 1) : [];
  return asTall.findLast(inColumn) ?? asTall.at(-1) ?? withOtherLines.findLast(inColumn);
}

/** @param {TableView} view @param {number} row @param {number} count */
const idsFrom = (view, row, count) => view.rows.idsBetween({ row, column: 0 }, { row: row + count - 1, column: 0 });

/** @param {string[]} ids @param {string[]} start */
const startsWith = (ids, start) => start.every((id, place) => ids[place] === id);

/** @param {Origin} origin @param {boolean} fits It has a line for each row of the copy. */
function askWhere(origin, fits) {
  const text =
    `Rows have come, gone or moved since you copied ${counted(origin.ids.length, "row")}. ` +
    "If this is that copy, pasting it here puts values into other rows than they came from.";
  const labels = { ...(fits && { copied: "Paste into the copied rows" }), here: "Paste here" };
  return ask("These are not the rows that you copied", h("p", {}, text), labels);
}

/**
 * @param {TableView} view @param {Grid} grid @param {number} height
 * @param {string[]} under The rows that the block covers. @param {boolean} keyed Its lines name their rows.
 * @returns {Promise<string[] | undefined>} Undefined if the user cancels.
 */
export async function intendedRows(view, grid, height, under, keyed) {
  const { row } = grid.selection.ends[0];
  const { path } = grid.columns[grid.selection.left];
  const origin = likeliestOrigin(view.table.name, path, height);
  if (!origin || startsWith(under, origin.ids.slice(0, height))) return under;
  const fits = origin.ids.length === height;
  const sameView = origin.view === JSON.stringify(view.rows.query);
  const sameStart = origin.ids[0] === under[0];
  if (fits && sameView && sameStart && origin.path === path) return origin.ids;

  const copied = new Set(origin.ids);
  const shared = under.filter((id) => copied.has(id)).length;
  if (keyed && shared === height) return under;
  const samePlace = sameView && origin.row === row;
  if (!samePlace && !(fits ? shared > 0 : sameStart)) return under;
  // While the copied rows are where they were, a paste on others is meant for those.
  if (sameView && startsWith(await idsFrom(view, origin.row, origin.ids.length), origin.ids)) return under;

  const answer = await askWhere(origin, fits);
  if (answer === "copied") return origin.ids;
  if (answer !== "here") return undefined;
  forgetOrigin(origin);
  return under;
}
