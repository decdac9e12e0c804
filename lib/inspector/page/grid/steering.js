// Moving a grid's selection with the mouse and the keys, as in a spreadsheet.
/** @import {Grid} from "./grid.js" */
/** @import {Place} from "./selection.js" */
import { within } from "../ui/dom.js";
import { keymap } from "../ui/keys.js";
import { explainValue } from "../ui/value.js";

/** @param {Grid} grid @param {MouseEvent} down */
function press(grid, down) {
  if (!within(down, ".grid-cell") || within(down, "a")) return;
  down.preventDefault();
  grid.focus();
  // Rows may have moved since the first click of a double click, which is the one that the user aimed.
  if (down.detail > 1 && down.button === 0 && !down.shiftKey) return;
  const { selection } = grid;
  const start = grid.placeOf(down);
  if (down.button !== 0 && selection.hasRow(start.row) && selection.hasColumn(Math.max(0, start.column))) return;
  const wholeRows = start.column < 0;
  /** @param {Place} to */
  const stretch = (to, from = selection.cursor) => {
    if (wholeRows) grid.select({ ...from, column: 0 }, { ...to, column: Infinity });
    else grid.select(from, to);
  };
  stretch(start, down.shiftKey ? selection.cursor : start);
  if (down.button !== 0) return;

  const drag = new AbortController();
  const signal = AbortSignal.any([drag.signal, grid.lifetime]);
  let pointer = down;
  const track = () => {
    stretch(grid.placeAt(pointer));
    grid.reveal(wholeRows ? { ...grid.selection.corner, column: 0 } : grid.selection.corner);
  };
  // A pointer that rests outside the grid keeps it scrolling.
  const timer = setInterval(() => {
    if (pointer !== down) track();
  }, 50);
  signal.addEventListener("abort", () => clearInterval(timer));
  addEventListener("mouseup", () => drag.abort(), { signal });
  addEventListener(
    "mousemove",
    (event) => {
      if (pointer === down && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 4) return;
      pointer = event;
      stretch(grid.placeAt(pointer));
    },
    { signal },
  );
}

/** @param {Grid} grid */
export function steer(grid) {
  /** @type {Record<string, () => [number, number]>} */
  const moves = {
    ArrowUp: () => [-1, 0],
    ArrowDown: () => [1, 0],
    ArrowLeft: () => [0, -1],
    ArrowRight: () => [0, 1],
    PageUp: () => [-grid.rowsInSight, 0],
    PageDown: () => [grid.rowsInSight, 0],
    Home: () => [0, -Infinity],
    End: () => [0, Infinity],
    "Mod+ArrowUp": () => [-Infinity, 0],
    "Mod+ArrowDown": () => [Infinity, 0],
    "Mod+ArrowLeft": () => [0, -Infinity],
    "Mod+ArrowRight": () => [0, Infinity],
    "Mod+Home": () => [-Infinity, -Infinity],
    "Mod+End": () => [Infinity, Infinity],
  };
  // At the end of a row, Tab leaves the grid.
  const tab = (/** @type {number} */ by) => () => grid.selection.cursor.column + by in grid.columns && grid.move(0, by);
  /** @type {Parameters<typeof keymap>[0]} */
  const actions = {
    Tab: tab(1),
    "Shift+Tab": tab(-1),
    "Mod+a": () => grid.select({ row: 0, column: 0 }, { row: Infinity, column: Infinity }),
    "Shift+ ": () =>
      grid.select({ ...grid.selection.cursor, column: 0 }, { ...grid.selection.corner, column: Infinity }),
  };
  // These use up the key even if there is no room to move, so they return nothing.
  for (const [chord, by] of Object.entries(moves)) {
    actions[chord] = () => void grid.move(...by());
    actions[chord.replace(/\w+$/, "Shift+$&")] = () => void grid.move(...by(), true);
  }
  grid.element.addEventListener("keydown", keymap(actions));
  grid.element.addEventListener("mousedown", (event) => press(grid, event));
  grid.element.addEventListener("mouseover", (event) => explainValue(within(event, ".grid-cell")));
  grid.element.addEventListener("focusin", (event) => {
    if (event.target === grid.sheet.body) grid.focus();
  });
}
