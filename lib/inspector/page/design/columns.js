// Adding, editing, moving and dropping a table's columns.
/** @import {Field, Table} from "../types.js" */
/** @import {Command} from "../ui/menu.js" */
import { store } from "../model/store.js";
import { clipped, counted, sameValue } from "../model/values.js";
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { holdKeys } from "../ui/typeahead.js";
import { columnOps, dropOps, indexOf } from "./changes.js";
import { fieldControls } from "./field.js";
import { line, openForm } from "./form.js";
import { reshape } from "./reshape.js";

/** Whether it is saved content with rows that people describe. @param {Table} table */
export const isSheet = ({ kind, writable, transient }) =>
  writable && !transient && ["record", "attribute", "resource"].includes(kind);

/** @param {Table} table */
export const takesColumns = (table) => isSheet(table) && !table.fixed && !table.opaque;

/** @param {Table} table @param {string} name */
const titleOf = (table, name) => `${clipped(name, 40)} of ${clipped(table.name, 40)}`;

/** @param {import("./reshape.js").Effect} effect */
function explainEdit({ removed, converted }) {
  const parts = [
    converted > 0 && `Converts ${counted(converted, "value")}, and none of them changes.`,
    removed > 0 && `Removes ${counted(removed, "value")}, which an undo brings back.`,
  ];
  return parts.filter(Boolean).join(" ") || "No value is lost.";
}

/**
 * @param {Table} table @param {Field} [old] Without it, the column is a new one.
 * @param {Field} [before] The column that a new one goes ahead of.
 */
export function editColumn(table, old, before) {
  const { name, type, details, read: readDesign } = fieldControls(table, old, indexOf(table, old));
  const read = () => {
    const current = store.tables.get(table.name)?.fields.find((field) => field.name === old?.name);
    if (!sameValue(current, old)) throw new Error("Someone else has changed this column meanwhile. Open it again.");
    const design = readDesign();
    const column = design.now.name;
    const ops = columnOps(table, design);
    if (before) ops.push({ op: "move_field", table: table.name, path: column, before: before.name });
    if (!old) return { label: `Add column ${titleOf(table, column)}`, ops, column };
    const onlyRenames = ops.length === 1 && sameValue(ops[0].field, { name: column });
    const what = `column ${titleOf(table, old.name)}`;
    return { label: onlyRenames ? `Rename ${what} to ${clipped(column, 40)}` : `Change ${what}`, ops, column };
  };
  openForm({
    title: old ? `Edit column “${clipped(old.name, 60)}”` : `Add a column to “${clipped(table.name, 60)}”`,
    content: [line("Name", name), line("Type", type), details],
    action: old ? "Save" : "Add column",
    read,
    explain: old && explainEdit,
  });
}

/** @param {Table} table @param {Field} field */
function dropColumn(table, field) {
  const what = `column ${titleOf(table, field.name)}`;
  const index = indexOf(table, field) ? " and the column’s index" : "";
  openForm({
    title: `Drop column “${clipped(field.name, 60)}”?`,
    content: [],
    action: "Drop",
    drops: true,
    read: () => ({ label: `Drop ${what}`, ops: dropOps(table, field), done: `Dropped ${what}` }),
    explain: ({ removed }) => `This removes ${counted(removed, "value")}${index}. An undo brings everything back.`,
  });
}

/** @param {Table} table */
export function explainFixed(table) {
  const close = button("Close", () => dialog.close());
  const dialog = openDialog(
    "Fixed layout",
    "sheet",
    h("h2", {}, `The layout of “${clipped(table.name, 60)}” is fixed`),
    h("p", {}, "The running program declared this table, and its code depends on where each field lies in a row."),
    h("p", {}, "To add, change or drop a column, change the program’s declaration. You can still edit the rows here."),
    h("footer", {}, close),
  );
}

/** For a heading's menu. @param {Table} table @param {Field} [field] A whole column. @returns {(Command | false)[]} */
export function designCommands(table, field) {
  if (!isSheet(table)) return [];
  if (!takesColumns(table)) return [{ label: "Why is the layout fixed?", run: () => explainFixed(table) }];
  if (!field) return [{ label: "Add column…", run: () => editColumn(table) }];
  const { fields } = table;
  const at = fields.indexOf(field);
  // A struct or an array is shown as several columns, and these commands are for all of them.
  const noun = field.fields || field.count ? `“${clipped(field.name, 24)}”` : "column";
  const moveTo = (/** @type {number} */ next) => () => {
    const op = { op: "move_field", table: table.name, path: field.name, before: fields[next]?.name ?? null };
    holdKeys(() => reshape(`Move column ${titleOf(table, field.name)}`, [op], field.name));
  };
  return [
    { label: `Edit ${noun}…`, run: () => editColumn(table, field) },
    { label: "Add column to the right…", run: () => editColumn(table, undefined, fields[at + 1]) },
    at > 0 && { label: `Move ${noun} left`, run: moveTo(at - 1) },
    at < fields.length - 1 && { label: `Move ${noun} right`, run: moveTo(at + 2) },
    { label: `Drop ${noun}…`, run: () => dropColumn(table, field) },
  ];
}
