// Adding, duplicating and deleting rows, as each kind of table means them.
/** @import {Row, Table} from "../types.js" */
/** @import {Grid} from "../grid/grid.js" */
/** @import {TableView} from "./view.js" */
import { confirmDelete } from "../edit/delete.js";
import { tellDone } from "../edit/undo.js";
import { selectedRows } from "../grid/copy.js";
import { commit } from "../model/edits.js";
import { nameOf } from "../model/names.js";
import { store } from "../model/store.js";
import { counted } from "../model/values.js";
import { choose, entitiesOf } from "../ui/picker.js";
import { holdKeys, ignoreNextKey } from "../ui/typeahead.js";

/** @param {Table} table */
export function abilities({ kind, writable, link }) {
  const edges = Boolean(link && !link.holder && !store.readOnly);
  return { add: edges || (writable && kind !== "resource"), duplicate: writable && kind === "record" };
}

/**
 * Writes, and takes the cursor to the row whose id `write` gives. Keys wait for that row.
 * @param {TableView} view @param {() => Promise<string | undefined>} write @param {number} [column]
 */
const writeAndVisit = (view, write, column) =>
  holdKeys(async (abandoned) => {
    view.grid?.focus();
    const id = await write();
    if (id && !abandoned.aborted) await view.goToRow(id, abandoned, column);
  });

/**
 * Where typing into a new row starts: at its key, or else at the first column that takes any.
 * @param {TableView} view
 */
function firstColumn(view) {
  const columns = view.grid?.columns ?? [];
  const first = columns.find(({ field }) => field.key) ?? columns.find(({ editable }) => editable);
  return first ? columns.indexOf(first) : 0;
}

/**
 * @param {TableView} view @param {DOMRect} anchor
 * @param {{before?: string, after?: string}} [place] In an ordered table. Without it, the row comes last.
 */
export async function addRow(view, anchor, place = {}) {
  const { name: table, kind, link } = view.table;
  if (link) {
    const from = await choose(anchor, "From which row?", entitiesOf());
    const to = from && (await choose(anchor, "To which row?", entitiesOf()));
    if (!from || !to) return;
    view.grid?.focus();
    const written = await commit(`Link ${nameOf(from)} to ${nameOf(to)}`, [{ op: "link", link: link.link, from, to }]);
    tellDone(`Linked ${nameOf(from)} to ${nameOf(to)}`, written);
  } else if (kind === "attribute") {
    const id = await choose(anchor, `Add ${table} to which row?`, entitiesOf());
    if (!id) return;
    await writeAndVisit(
      view,
      async () => (await commit(`Add ${table} to ${nameOf(id)}`, [{ op: "attach", table, id, ...place }])).ids[0],
      firstColumn(view),
    );
  } else {
    const create = async () => {
      const { ids } = await commit(`Add a row to ${table}`, [{ op: "create", table, ...place }]);
      return kind === "record" ? ids[0] : undefined;
    };
    await writeAndVisit(view, create, firstColumn(view));
  }
}

/** @param {Grid} grid */
async function livingRows(grid) {
  const rows = await selectedRows(grid);
  if (!rows.length && grid.source.total) throw new Error("The selected row has been deleted");
  return rows;
}

/** @param {TableView} view @param {Grid} grid */
export const duplicateRows = (view, grid) =>
  writeAndVisit(view, async () => {
    const rows = await livingRows(grid);
    if (!rows.length) return undefined;
    const what = (rows.length === 1 && rows[0].name) || counted(rows.length, "row");
    const ops = rows.map(({ id }) => ({ op: "duplicate", id }));
    return (await commit(`Duplicate ${what}`, ops)).ids[0];
  });

/**
 * Nothing cascades from an edge or an attribute, so there is nothing to preview.
 * @param {Table} table @param {Row[]} rows
 */
async function removeRows({ name: table, link }, rows) {
  const what = `${counted(rows.length, link ? "edge" : "row")} of ${link?.link ?? table}`;
  const ops = rows.map(({ id, values: [from, to] }) =>
    link ? { op: "unlink", link: link.link, from, to } : { op: "detach", table, id },
  );
  tellDone(`Removed ${what}`, await commit(`Remove ${what}`, ops));
}

/** @param {TableView} view @param {Grid} grid */
export const deleteRows = (view, grid) =>
  holdKeys(async (abandoned) => {
    if (!abilities(view.table).add) throw new Error("Rows of this table cannot be deleted");
    const rows = await livingRows(grid);
    if (!rows.length) return;
    const ids = rows.map(({ id }) => id);
    const place = { row: grid.selection.ends[0].row, column: grid.selection.cursor.column };
    if (view.table.kind === "record") {
      if (!(await confirmDelete(view.table.name, ids, abandoned, rows[0].name))) return;
    } else {
      await removeRows(view.table, rows);
      // Someone who expects a question answers it, and that Enter would open an editor on the next row.
      if (!abandoned.aborted) ignoreNextKey("Enter");
    }
    await holdKeys(async (clicked) => {
      await view.rearrange();
      if (grid.lifetime.aborted || clicked.aborted) return;
      grid.select(place);
      grid.focus();
    });
  });
