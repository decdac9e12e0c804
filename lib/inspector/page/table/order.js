// The order of an ordered table's rows: inserting at a place, and moving rows by keys or by dragging.
/** @import {Grid} from "../grid/grid.js" */
/** @import {TableView} from "./view.js" */
import { ROW_HEIGHT } from "../grid/sheet.js";
import { commit } from "../model/edits.js";
import { counted } from "../model/values.js";
import { h, within } from "../ui/dom.js";
import { keymap } from "../ui/keys.js";
import { attempt } from "../ui/toast.js";
import { holdKeys } from "../ui/typeahead.js";
import { addRow } from "./actions.js";

/** @typedef {{before: string} | {after: string}} Spot */

const GRIP_WIDTH = 14; // pixels at the left of a row's number, as in style/grid.css
const LEAST_DRAG = 4;

/** @param {TableView} view */
const isMovable = ({ table }) => table.ordered && table.writable;

/** @param {TableView} view */
function mustBeUnsorted(view) {
  if (view.rows.query.sort.length) throw new Error("The rows are sorted. Stop sorting to see and change their order.");
}

/** Undefined past either end. @param {TableView} view @param {number} row */
async function idAt(view, row) {
  if (row < 0) return undefined;
  const place = { row, column: 0 };
  return (await view.rows.idsBetween(place, place)).at(0);
}

/** The selection follows its rows. @param {TableView} view @param {Grid} grid @param {string[]} ids @param {Spot} spot */
async function moveRows(view, grid, ids, spot) {
  const { rows } = view;
  const what = (ids.length === 1 && rows.at(rows.indexOf(ids[0]))?.name) || counted(ids.length, "row");
  await commit(`Move ${what}`, [{ op: "move", table: view.table.name, ids, ...spot }]);
  await view.rearrange();
  if (!grid.lifetime.aborted) grid.reveal(grid.selection.cursor);
}

/** Moves the selected rows past the next one that is shown. @param {TableView} view @param {Grid} grid @param {boolean} up */
async function step(view, grid, up) {
  mustBeUnsorted(view);
  if (view.rows.held.some((row) => row.kept)) await view.rearrange();
  const [first, last] = grid.selection.ends;
  const ids = await grid.selection.ids();
  const neighbour = await idAt(view, up ? first.row - 1 : last.row + 1);
  if (neighbour && ids.length) await moveRows(view, grid, ids, up ? { before: neighbour } : { after: neighbour });
}

/** @param {TableView} view @param {Grid} grid @param {boolean} above */
async function insert(view, grid, above) {
  mustBeUnsorted(view);
  const id = grid.selection.ends[above ? 0 : 1].id;
  await addRow(view, grid.cursorBox(), id ? { [above ? "before" : "after"]: id } : {});
}

/** For the menu and the keys. @param {TableView} view @param {Grid} grid */
export function orderCommands(view, grid) {
  if (!isMovable(view)) return [];
  const stepper = (/** @type {boolean} */ up) => () => holdKeys(() => attempt(() => step(view, grid, up)));
  return [
    { label: "Insert a row above", chord: "Mod+Shift+Enter", run: () => insert(view, grid, true) },
    { label: "Insert a row below", chord: "Mod+Alt+Enter", run: () => insert(view, grid, false) },
    { label: "Move up", chord: "Alt+ArrowUp", run: stepper(true) },
    { label: "Move down", chord: "Alt+ArrowDown", run: stepper(false) },
  ];
}

/** Gap N lies above the row N. @param {TableView} view @param {Grid} grid @param {number} gap */
async function drop(view, grid, gap) {
  mustBeUnsorted(view);
  const [first, last] = grid.selection.ends;
  if (gap >= first.row && gap <= last.row + 1) return;
  const up = gap < first.row;
  const ids = await grid.selection.ids();
  const neighbour = await idAt(view, up ? gap : gap - 1);
  if (neighbour && ids.length) await moveRows(view, grid, ids, up ? { before: neighbour } : { after: neighbour });
}

/** @param {TableView} view @param {Grid} grid @param {MouseEvent} down @param {() => void} clicked If it is no drag. */
function drag(view, grid, down, clicked) {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, grid.lifetime]);
  const line = h("div", { class: "drop-line" });
  let pointer = down;
  let gap = -1;
  const track = () => {
    const { body } = grid.sheet;
    const { top, bottom } = body.getBoundingClientRect();
    const { clientX, clientY } = pointer;
    gap = Math.max(0, Math.min(grid.placeAt({ clientX, clientY: clientY + ROW_HEIGHT / 2 }).row, view.rows.total));
    if (clientY < top || clientY > bottom) grid.reveal({ row: Math.min(gap, view.rows.total - 1), column: 0 });
    const offset = top - grid.element.getBoundingClientRect().top;
    line.style.top = `${offset + gap * ROW_HEIGHT - grid.scroller.top}px`;
    if (!line.isConnected) grid.element.append(line);
  };
  // A pointer that rests outside the grid keeps it scrolling.
  const timer = setInterval(() => {
    if (pointer !== down) track();
  }, 50);
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    line.remove();
  });
  const follow = (/** @type {MouseEvent} */ event) => {
    if (pointer === down && Math.abs(event.clientY - down.clientY) < LEAST_DRAG) return;
    pointer = event;
    track();
  };
  const finish = () => {
    over.abort();
    if (gap < 0) clicked();
    else holdKeys(() => attempt(() => drop(view, grid, gap)));
  };
  addEventListener("mousemove", follow, { signal });
  addEventListener("mouseup", finish, { signal });
  addEventListener("keydown", keymap({ Escape: () => over.abort() }), { signal, capture: true });
}

/**
 * A row is dragged by its grip. Once whole rows are selected, their numbers serve too; before that, dragging across
 * the numbers selects.
 * @param {TableView} view @param {Grid} grid @param {MouseEvent} down
 */
function pressGutter(view, grid, down) {
  const gutter = within(down, ".gutter");
  if (!gutter || down.button !== 0 || down.shiftKey) return;
  const { selection } = grid;
  const place = grid.placeOf(down);
  const isSelected = selection.hasRow(place.row) && selection.width === grid.columns.length;
  if (!isSelected && down.clientX - gutter.getBoundingClientRect().left > GRIP_WIDTH) return;
  down.preventDefault();
  down.stopPropagation();
  grid.focus();
  const selectRow = () => grid.select({ ...place, column: 0 }, { ...place, column: Infinity });
  if (!isSelected) selectRow();
  drag(view, grid, down, selectRow);
}

/** @param {TableView} view @param {Grid} grid */
export function enableOrdering(view, grid) {
  if (!isMovable(view)) return;
  const keys = orderCommands(view, grid).map(({ chord, run }) => [chord, () => attempt(run)]);
  grid.element.classList.add("ordered");
  grid.element.addEventListener("keydown", keymap(Object.fromEntries(keys)));
  grid.element.addEventListener("mousedown", (event) => pressGutter(view, grid, event), { capture: true });
}
