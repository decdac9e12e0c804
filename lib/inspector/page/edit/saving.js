// Saving one cell. An edit that is refused becomes a draft, so that what was typed is never lost.
/** @import {Cell, Value} from "../types.js" */
/** @import {Conflict, Draft} from "../model/drafts.js" */
/** @import {Action} from "../model/own.js" */
import { keepDrafts } from "../model/drafts.js";
import { cellTitle, setCell } from "../model/edits.js";
import { clipped, sameValue, shownText } from "../model/values.js";
import { actualOf, ApiError, messageOf } from "../net/api.js";
import { answers } from "../ui/answers.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";

/** The codes of failures that are not the value's fault. */
const TEMPORARY_FAILURES = ["offline", "token", "busy", "io", "no_memory", "conflict"];

/** @param {Cell} cell @param {string} text @param {Value} expect @param {unknown} cause @returns {Draft} */
export const draftOf = (cell, text, expect, cause) => ({
  table: cell.table.name,
  id: cell.row.id,
  path: cell.column.path,
  title: cellTitle(cell),
  text,
  expect,
  reason: messageOf(cause),
});

/** @param {Cell} cell @param {unknown} error @param {Conflict} [earlier] @returns {Conflict | undefined} */
export function conflictOf(cell, error, earlier) {
  const value = actualOf(error);
  if (value === undefined) return undefined;
  return { value, text: clipped(shownText(cell.column.field, value), 80), count: (earlier?.count ?? 0) + 1 };
}

/** @param {Conflict} conflict */
export const conflictText = ({ text, count }) => [
  count > 1 ? "It has been changed again, to " : "It was changed to ",
  h("b", {}, text || "empty"),
  count > 1 ? "." : " while you were editing.",
];

/**
 * "Keep mine" overwrites only the value that is shown. One that the program moves every frame never holds still for
 * that, so from the second time on there is also a way to overwrite whatever is there.
 * @param {Conflict} conflict @param {(expect: Value) => void} keepMine @param {() => void} keepTheirs
 */
export const conflictAnswers = (conflict, keepMine, keepTheirs) =>
  answers(
    button("Keep mine", () => keepMine(conflict.value), { look: "small" }),
    button("Keep theirs", keepTheirs, { look: "small" }),
    conflict.count > 1 && button("Overwrite any value", () => keepMine(undefined), { look: "small" }),
  );

/**
 * @param {Cell} cell
 * @param {{value: Value, text: string, expect: Value, conflict?: Conflict, action?: Action}} edit
 * @returns {Promise<boolean>} Whether the cell has the value now.
 */
export async function saveCell(cell, { value, text, expect, conflict, action }) {
  try {
    await setCell(cell, value, expect, action);
    return true;
  } catch (error) {
    if (sameValue(actualOf(error), value)) return true;
    const isTemporary = error instanceof ApiError && TEMPORARY_FAILURES.includes(error.code);
    const draft = draftOf(cell, text, expect, error);
    draft.conflict = conflictOf(cell, error, conflict);
    if (isTemporary) draft.value = value;
    if (error instanceof ApiError && error.code === "conflict" && !draft.conflict && error.details.op !== undefined)
      draft.reason = "The row has been deleted";
    keepDrafts(draft);
    return false;
  }
}
