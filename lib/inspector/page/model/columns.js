// A table's fields as columns. Structs and short arrays are spread out, so that each part gets its own editor.
/** @import {Column, Field, Table, Value} from "../types.js" */
import { shortId } from "./names.js";
import { holdsEntities } from "./store.js";

const SPREAD_ITEMS = 4;

/** @param {Column} column @returns {Column[]} */
function spread(column) {
  const { field, path } = column;
  /** @param {string} suffix @param {Field} inner @param {string | number} step */
  const part = (suffix, inner, step) => {
    const enter = (/** @type {Value} */ whole) => whole?.[step] ?? null;
    return spread({
      ...column,
      path: path + suffix,
      title: path + suffix,
      field: inner,
      read: (row) => enter(column.read(row)),
      fallback: enter(column.fallback),
    });
  };
  if (field.list || field.nullable) return [column];
  // References are always spread: nobody can pick one inside JSON.
  if (field.count && (field.count <= SPREAD_ITEMS || field.type === "ref"))
    return Array.from({ length: field.count }, (_, index) =>
      part(`[${index}]`, { ...field, count: 0, nullable: field.type === "ref" }, index),
    ).flat();
  if (field.fields && !field.count)
    return field.fields.flatMap((member) => part(`.${member.name}`, member, member.name));
  return [column];
}

/** @param {Table} table @returns {Column[]} */
export const fieldColumns = (table) =>
  table.fields.flatMap((field, number) =>
    spread({
      path: field.name,
      title: field.name,
      field,
      whole: field,
      editable: table.writable && !table.opaque && !(table.link && field.type === "ref"), // an edge keeps its ends
      read: (row) => row.values[number],
      fallback: field.default,
    }),
  );

/**
 * The fields' columns, and the id last. The entity's name comes first if no field tells whose row it is.
 * @param {Table} table
 */
export function tableColumns(table) {
  const columns = fieldColumns(table);
  const named = table.kind === "record" && columns.length > 0 && !table.opaque;
  /**
   * @param {string} path @param {string} title @param {string} type @param {Column["read"]} read
   * @returns {Column[]}
   */
  const extra = (path, title, type, read) =>
    columns.some((column) => column.path === path)
      ? []
      : [{ path, title, field: { name: path, type }, editable: false, read }];
  return [
    ...(holdsEntities(table) && !named ? extra("$name", "entity", "text", (row) => row.name ?? shortId(row.id)) : []),
    ...columns,
    ...extra("$id", "$id", "id", (row) => row.id),
  ];
}

/** @param {string} path @param {string} whole */
const isInside = (path, whole) => path === whole || path.startsWith(`${whole}.`) || path.startsWith(`${whole}[`);

/**
 * The number of the column that shows the value at a path, or the first part of it. Undefined if none does.
 * @param {Column[]} columns @param {string} path
 */
export function columnHolding(columns, path) {
  const number = columns.findIndex((column) => isInside(path, column.path) || isInside(column.path, path));
  return number < 0 ? undefined : number;
}
