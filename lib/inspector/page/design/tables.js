// Making, renaming and dropping tables, links and layers.
/** @import {Table} from "../types.js" */
/** @import {Command} from "../ui/menu.js" */
import { tellDone } from "../edit/undo.js";
import { ownName } from "../model/renames.js";
import { go, route } from "../model/route.js";
import { gridNames, store } from "../model/store.js";
import { clipped, counted } from "../model/values.js";
import { h } from "../ui/dom.js";
import { holdKeys } from "../ui/typeahead.js";
import { designCommands, isSheet } from "./columns.js";
import { dropDown, line, nameIn, openForm, textBox, tickBox } from "./form.js";
import { reshape } from "./reshape.js";

const TABLE_KINDS = [
  ["record", "Table: rows of their own"],
  ["attribute", "Attribute: extra values for any row"],
  ["resource", "Resource: a single row of settings"],
];
const LINK_KINDS = ["many_to_many", "many_to_one", "one_to_many", "one_to_one"].map((kind) => [
  kind,
  kind.replaceAll("_", " "),
]);
const ON_DELETE = [
  ["unlink", "Remove the edge"],
  ["cascade", "Delete the source too"],
  ["restrict", "Forbid the delete"],
];
const CELL_TYPES = ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64", "bool", "ref", "id"];

export function newTable() {
  const name = textBox("Name", "", "items");
  const kind = dropDown("Kind", TABLE_KINDS);
  const keyed = tickBox("Start with the key column “name”", true, "References and files call a row by its key");
  const keyLine = line("", keyed.element);
  kind.addEventListener("input", () => {
    keyLine.hidden = kind.value !== "record";
  });
  const read = () => {
    const table = nameIn(name, "the table a name");
    const fields = !keyLine.hidden && keyed.box.checked ? [{ name: "name", type: "text", key: true }] : [];
    const ops = [{ op: "create_table", table, kind: kind.value, fields }];
    return { label: `Create table ${clipped(table, 40)}`, ops, after: () => go({ table }) };
  };
  openForm({ title: "New table", content: [line("Name", name), line("Kind", kind), keyLine], action: "Create", read });
}

export function newLink() {
  const name = textBox("Name", "", "sells");
  const inverse = textBox("Name backwards", "", "optional, such as sold_by");
  const kind = dropDown("Kind", LINK_KINDS);
  const onDelete = dropDown("When the target is deleted", ON_DELETE);
  const acyclic = tickBox("No cycles", false, "An edge that would close a cycle is refused");
  const read = () => {
    const link = nameIn(name, "the link a name");
    const op = {
      op: "create_link",
      link,
      inverse_name: inverse.value.trim() || undefined,
      kind: kind.value,
      on_target_destroy: onDelete.value,
      acyclic: acyclic.box.checked,
    };
    return { label: `Create link ${clipped(link, 40)}`, ops: [op], after: () => go({ table: `$link:${link}` }) };
  };
  const content = [
    line("Name", name),
    line("Backwards", inverse),
    line("Kind", kind),
    line("On a delete", onDelete),
    line("", acyclic.element),
  ];
  openForm({ title: "New link", content, action: "Create", read });
}

/** @param {string} [chosen] The grid. */
export function newLayer(chosen) {
  const grids = gridNames();
  const name = textBox("Name", "", "floor");
  const type = dropDown(
    "Type",
    CELL_TYPES.map((one) => [one]),
  );
  const grid = dropDown("Grid", [...grids.map((one) => [one]), ["", "A new grid"]], chosen);
  const gridName = textBox("Grid’s name", "", "level");
  const [width, height] = [textBox("Width", "64"), textBox("Height", "64")];
  const fresh = h("div", { class: "details" }, line("Grid’s name", gridName), line("Cells", width, "by", height));
  const showWhatApplies = () => {
    fresh.hidden = grid.value !== "";
  };
  grid.addEventListener("input", showWhatApplies);
  showWhatApplies();
  const read = () => {
    const layer = nameIn(name, "the layer a name");
    const place = { grid: grid.value || nameIn(gridName, "the grid a name"), layer };
    const size = !fresh.hidden && { width: width.value.trim(), height: height.value.trim() };
    const ops = [{ op: "create_layer", ...place, type: type.value, ...size }];
    return { label: `Create layer ${clipped(layer, 40)}`, ops, after: () => go(place) };
  };
  const content = [line("Name", name), line("Type", type), line("Grid", grid), fresh];
  openForm({ title: "New layer", content, action: "Create", read });
}

/** @returns {Command[]} */
export function creationCommands() {
  if (store.readOnly) return [];
  return [
    { label: "New table…", run: newTable },
    { label: "New link…", run: newLink },
    { label: "New layer…", run: () => newLayer(route.grid) },
  ];
}

/** What it is called, what it holds, and the arguments that name it. @param {Table} table */
function subjectOf({ name, link, grid, layer }) {
  if (link) return { noun: "link", part: "edge", which: { link: link.link } };
  if (layer !== undefined) return { noun: "layer", part: "painted cell", which: { grid, layer } };
  return { noun: "table", part: "row", which: { table: name } };
}

/** @param {Table} table */
function rename(table) {
  const { noun, which } = subjectOf(table);
  const old = ownName(table);
  const box = textBox("Name", old);
  const read = () => {
    const name = nameIn(box);
    const ops = name === old ? [] : [{ op: `rename_${noun}`, ...which, name }];
    return { label: `Rename ${noun} ${clipped(old, 40)} to ${clipped(name, 40)}`, ops };
  };
  const note = h("p", {}, "Programs and files that have the old name will still find it.");
  openForm({
    title: `Rename ${noun} “${clipped(old, 60)}”`,
    content: [line("Name", box), note],
    action: "Rename",
    read,
  });
}

/** @param {Table} table */
function drop(table) {
  const { noun, part, which } = subjectOf(table);
  const what = `${noun} ${clipped(ownName(table), 40)}`;
  const after = () => go(gridNames().includes(table.grid ?? "") ? { grid: table.grid } : {});
  const declared = table.fixed
    ? " The running program declared this table, and will no longer be able to write it."
    : "";
  openForm({
    title: `Drop ${noun} “${clipped(ownName(table), 60)}”?`,
    content: [],
    action: "Drop",
    drops: true,
    read: () => ({ label: `Drop ${what}`, ops: [{ op: `drop_${noun}`, ...which }], done: `Dropped ${what}`, after }),
    explain: ({ removed }) => `This removes ${counted(removed, part)}. An undo brings everything back.${declared}`,
  });
}

/** The column editor has the indexes on one whole column. These are the others. @param {Table} table */
function indexCommands(table) {
  const isColumn = (/** @type {string[]} */ paths) =>
    paths.length === 1 && table.fields.some(({ name }) => name === paths[0]);
  const indexes = (table.indexes ?? []).filter(({ fields, natural }) => !natural && !isColumn(fields));
  return indexes.map(({ fields }) => {
    const what = `the index on ${clipped(fields.join(", "), 40)}`;
    const ops = [{ op: "drop_index", table: table.name, fields }];
    const run = () => holdKeys(async () => tellDone(`Dropped ${what}`, await reshape(`Drop ${what}`, ops)));
    return { label: `Drop ${what}`, run };
  });
}

/** For a table, a link or a layer, in groups. There are none if it cannot be changed. @param {Table} table */
export function tableCommands(table) {
  const standsAlone = table.link ? !table.link.holder && !table.link.link.startsWith("$") : table.layer !== undefined;
  if (store.readOnly || table.transient || !(standsAlone || isSheet(table))) return [];
  const { noun } = subjectOf(table);
  return [
    [...designCommands(table), ...(table.fixed ? [] : indexCommands(table))],
    [
      { label: `Rename ${noun}…`, run: () => rename(table) },
      { label: `Drop ${noun}…`, run: () => drop(table) },
    ],
  ];
}
