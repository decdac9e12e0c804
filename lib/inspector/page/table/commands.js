// What keys, clicks and the menu do to the cells of a table.
/** @import {Grid} from "../grid/grid.js" */
/** @import {TableView} from "./view.js" */
import { designCommands } from "../design/columns.js";
import { stopAtEdge } from "../edit/edge.js";
import { edit } from "../edit/editor.js";
import { copyForEvent, copySelection, onClipboard } from "../grid/copy.js";
import { valueOf } from "../model/edits.js";
import { go, hrefOf } from "../model/route.js";
import { clipped, isCompound, isScalarOf, shownText } from "../model/values.js";
import { entityRoute } from "../ui/controls.js";
import { within } from "../ui/dom.js";
import { characterOf, chordOf, keymap, onTyping } from "../ui/keys.js";
import { openMenu } from "../ui/menu.js";
import { attempt, copyText, tell } from "../ui/toast.js";
import { holdKeys, refuseKeys } from "../ui/typeahead.js";
import { abilities, addRow, deleteRows, duplicateRows } from "./actions.js";
import { columnCommands } from "./headings.js";
import { enableOrdering, orderCommands } from "./order.js";
import { rememberCopies } from "./origin.js";
import { clearCells, clearSelection } from "./overwrite.js";
import { paste } from "./paste.js";

/** @param {TableView} view @param {Grid} grid @param {string} [typed] */
function editCursor(view, grid, typed) {
  const cell = view.cursorCell();
  if (!cell) {
    tell("There is no row to edit");
    return;
  }
  if (typed !== undefined && !cell.column.editable) {
    tell(view.whyReadOnly());
    return;
  }
  const { column } = grid.selection.cursor;
  const move = (/** @type {number} */ rows, /** @type {number} */ columns) => {
    if (grid.lifetime.aborted || grid.selection.cursor.id !== cell.row.id) {
      refuseKeys("The table changed while you were editing");
      return false;
    }
    if (rows) return view.moveDown(grid);
    return grid.move(0, columns);
  };
  if (cell.column.editable) view.holdInPlace();
  edit(cell, grid.cursorBox(), { typed, move, track: () => grid.boxAt(view.rows.indexOf(cell.row.id), column) });
}

/**
 * Has a key wait if the row that it is for is still to come.
 * @param {TableView} view @param {Grid} grid @param {KeyboardEvent} event
 */
function awaitCursor(view, grid, event) {
  const chord = chordOf(event);
  const needsCell = characterOf(event) !== undefined || /^((Alt\+)?Enter|F2|Shift\+F10|ContextMenu)$/.test(chord);
  const moves = /^(Arrow.*|Page.*|(Shift\+)?Tab|Home|End)$/.test(chord);
  const { refining } = view;
  if (refining && (needsCell || moves || /Arrow|Delete|Backspace|^Mod\+[acdx]$/.test(chord))) {
    holdKeys(() => refining, event);
    return;
  }
  if (view.cursorCell() || !view.rows.total || chord === "Shift+ ") return;
  // A cursor that is still looking for its row moves on by position, so that a held key scrolls freely.
  if (needsCell || (moves && grid.selection.cursor.id))
    holdKeys((abandoned) => view.findCursor(grid, abandoned), event);
}

/** @param {TableView} view @returns {string | null} */
export function targetOfCursor(view) {
  const cell = view.cursorCell();
  return cell && isScalarOf(cell.column.field, "ref") ? valueOf(cell) : null;
}

/** @param {TableView} view */
function followCursor(view) {
  const target = targetOfCursor(view);
  if (target) go(entityRoute(target));
}

/** @param {TableView} view @param {Grid} grid @param {DOMRect} anchor */
function cellMenu(view, grid, anchor) {
  const cell = view.cursorCell();
  if (!cell) return;
  const { column, row, table } = cell;
  const value = valueOf(cell);
  const shown = clipped(shownText(column.field, value), 24);
  const can = abilities(table);
  const rows = grid.selection.height > 1 ? "rows" : "row";
  const only = (/** @type {string} */ test) => () =>
    view.refine({ filter: [...view.rows.query.filter, `${column.path}:${test}`] });
  const address = new URL(hrefOf({ table: table.name, row: row.id }), location.href).href;
  const design = designCommands(table, column.whole);
  openMenu(anchor, [
    [
      { label: column.editable ? "Edit" : "View", chord: "Enter", run: () => editCursor(view, grid) },
      Boolean(targetOfCursor(view)) && { label: `Go to ${shown}`, chord: "Alt+Enter", run: () => followCursor(view) },
      column.editable && { label: "Clear", chord: "Delete", run: () => clearSelection(view, grid) },
    ],
    [
      column.editable && {
        label: "Cut",
        chord: "Mod+x",
        run: async () => clearCells(view, await copySelection(grid), "Cut"),
      },
      { label: "Copy", chord: "Mod+c", run: () => copySelection(grid) },
      { label: "Copy with headings", run: () => copySelection(grid, true) },
      { label: "Copy link to row", run: () => copyText(address, "the link") },
    ],
    [
      !isCompound(column.field) && { label: `Show only ${shown}`, run: only(value === null ? "null" : `eq:${value}`) },
      ...columnCommands(view, column, anchor),
      design.length > 0 && { label: "Change column…", run: () => openMenu(anchor, [design]) },
    ],
    orderCommands(view, grid),
    [
      can.duplicate && { label: `Duplicate ${rows}`, chord: "Mod+d", run: () => duplicateRows(view, grid) },
      can.add && { label: `Delete ${rows}…`, chord: "Mod+Delete", run: () => deleteRows(view, grid) },
    ],
  ]);
}

/** @param {TableView} view @param {Grid} grid */
export function enableCommands(view, grid) {
  const can = abilities(view.table);
  const open = () => editCursor(view, grid);
  const clear = () => holdKeys(() => attempt(() => clearSelection(view, grid)));
  const remove = () => deleteRows(view, grid);
  const menu = () => cellMenu(view, grid, grid.cursorBox());
  const on = grid.element.addEventListener.bind(grid.element);
  on("keydown", (event) => awaitCursor(view, grid, event), { capture: true });
  const guardEdge = (/** @type {KeyboardEvent} */ event) => {
    const cell = view.cursorCell();
    if (cell) stopAtEdge(event, cell, cell.column === grid.columns.at(-1));
  };
  on("keydown", guardEdge, { capture: true });
  on(
    "keydown",
    keymap({
      Enter: open,
      F2: open,
      " ": open,
      Delete: clear,
      Backspace: clear,
      "Mod+Delete": remove,
      "Mod+Backspace": remove,
      "Alt+Enter": () => followCursor(view),
      "Shift+F10": menu,
      ContextMenu: menu,
      "Mod+d": () => can.duplicate && duplicateRows(view, grid),
      "Mod+Enter": () => can.add && attempt(() => addRow(view, grid.cursorBox())),
    }),
  );
  on(
    "keydown",
    onTyping((typed) => editCursor(view, grid, typed)),
  );
  on("click", (event) => {
    if (event.shiftKey || within(event, "a") || !within(event, ".grid-cell")) return;
    if (event.ctrlKey || event.metaKey) followCursor(view);
    else if (within(event, ".check") && view.cursorCell()?.column.editable) open();
  });
  on("dblclick", (event) => {
    if (within(event, ".grid-cell:not(.gutter)") && !within(event, ".check, a")) open();
  });
  on("contextmenu", (event) => {
    if (!within(event, ".grid-cell") || within(event, "a")) return;
    event.preventDefault();
    cellMenu(view, grid, new DOMRect(event.clientX, event.clientY));
  });
  onClipboard(grid, "cut", async (event) => {
    if (view.rows.total) await clearCells(view, await copyForEvent(grid, event), "Cut");
  });
  onClipboard(grid, "paste", async (event, abandoned) => {
    const text = event.clipboardData?.getData("text/plain");
    await view.refining;
    if (text) await paste(view, grid, text, abandoned);
  });
  enableOrdering(view, grid);
  rememberCopies(view, grid);
}
