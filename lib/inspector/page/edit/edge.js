// Enter on the last row and Tab on the last column leave the cursor where it is. Someone who types on without looking
// would overwrite what they have just saved, so that is refused.
/** @import {Cell} from "../types.js" */
import { characterOf, chordOf, isTyping } from "../ui/keys.js";
import { holdKeys, refuseKeys } from "../ui/typeahead.js";

// Keys that show that the user means to go back. A step to the side is not among them, since it is how a typist
// gets to the start of the next row.
const TURNS_BACK = /^(Escape|(Mod\+)?(Shift\+)?(ArrowUp|PageUp)|Mod\+(Home|Shift\+z|[fgkyz]))$/;

const fresh = (id = "") => ({ id, saved: new Set(), stuck: false });
/** The row that is being typed in, its cells that have been saved, and whether the cursor could not go on. */
let line = fresh();

const keyOf = (/** @type {Cell} */ { table, column }) => JSON.stringify([table.name, column.path]);

/** @param {Cell} cell @param {boolean} [stuck] The cursor could not go on from it. */
export function noteSaved(cell, stuck = false) {
  if (line.id !== cell.row.id) line = fresh(cell.row.id);
  line.saved.add(keyOf(cell));
  line.stuck ||= stuck;
}

/**
 * Refuses a key that goes past the edge, and those after it.
 * @param {KeyboardEvent} event @param {Cell} cell The cursor's. @param {boolean} isLast In its row.
 */
export function stopAtEdge(event, cell, isLast) {
  if (line.id !== cell.row.id) return;
  const chord = chordOf(event);
  const overwrites = characterOf(event) !== undefined || chord === "Delete" || chord === "Backspace";
  // That Tab would take the focus to some other control, and the next value with it.
  const leaves = chord === "Tab" && isLast;
  if (!leaves && !(overwrites && line.stuck && line.saved.has(keyOf(cell)))) return;
  line = fresh();
  holdKeys(() => refuseKeys("The cursor has reached the end"), event);
}

addEventListener(
  "mousedown",
  (event) => {
    if (!isTyping(event)) line = fresh();
  },
  true,
);
addEventListener(
  "keydown",
  (event) => {
    if (!isTyping(event) && TURNS_BACK.test(chordOf(event))) line = fresh();
  },
  true,
);
