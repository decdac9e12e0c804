// Turns what the column editor holds into operations. Only what the user has changed is sent, so a field keeps the
// properties that the editor does not show.
/** @import {Field, Op, Table} from "../types.js" */
import { sameValue } from "../model/values.js";

/** Of a field, as the API takes them. @typedef {Record<string, any>} Properties */

/**
 * @typedef {object} Design
 * @property {Field} [old] Absent for a new field.
 * @property {Properties} [before] What the editor showed at first.
 * @property {Properties} now
 * @property {string} index "", "plain" or "unique".
 * @property {Design[]} members
 */

/** @param {Design} design @returns {Properties} */
function whole({ now, members }) {
  if (now.type !== "struct") return now;
  if (!members.length) throw new Error(`Give “${now.name}” at least one member`);
  return { ...now, fields: members.map(whole) };
}

/** Null takes a property away. @param {Properties} before @param {Properties} now @returns {Properties} */
function difference(before, now) {
  const changed = Object.keys({ ...before, ...now }).filter((name) => !sameValue(before[name], now[name]));
  return Object.fromEntries(changed.map((name) => [name, now[name] ?? null]));
}

/** @param {string} table @param {string} path Of the struct. @param {Field[]} old @param {Design[]} members */
function memberOps(table, path, old, members) {
  const kept = old.flatMap((field) => members.filter((member) => member.old === field));
  const added = members.filter((member) => !member.old);
  const drops = old
    .filter((field) => !kept.some((member) => member.old === field))
    .map(({ name }) => ({ op: "drop_field", table, path: `${path}.${name}` }));
  const edits = [...kept, ...added].flatMap((member) => fieldOps(table, member, path));
  const isInOrder = [...kept, ...added].every((member, at) => member === members[at]);
  const moves = members.map(({ now }) => ({ op: "move_field", table, path: `${path}.${now.name}`, before: null }));
  // Drops come first, to free their names, unless that would leave the struct empty.
  return [...(kept.length ? [...drops, ...edits] : [...edits, ...drops]), ...(isInOrder ? [] : moves)];
}

/** @param {string} table @param {Design} design @param {string} [within] @returns {Op[]} */
function fieldOps(table, design, within) {
  const { old, before = {}, now, members } = design;
  const described = whole(design);
  if (!old) return [{ op: "add_field", table, within, field: described }];
  const path = within === undefined ? old.name : `${within}.${old.name}`;
  const inner = now.type === "struct" ? old.fields : undefined;
  const field = difference(before, inner ? now : described);
  return [
    ...(inner ? memberOps(table, path, inner, members) : []),
    ...(Object.keys(field).length ? [{ op: "alter_field", table, path, field }] : []),
  ];
}

/** The kind of index that is on just this column, apart from the key's. @param {Table} table @param {Field} [field] */
export function indexOf(table, field) {
  const index = table.indexes?.find(({ fields, natural }) => !natural && sameValue(fields, [field?.name]));
  if (!index) return "";
  return index.unique ? "unique" : "plain";
}

/** @param {Table} table @param {Field} field @returns {Op[]} */
const unindexOps = (table, field) =>
  indexOf(table, field) ? [{ op: "drop_index", table: table.name, fields: [field.name] }] : [];

/** @param {Table} table @param {Design} design @returns {Op[]} */
export function columnOps(table, design) {
  const { old, now, index } = design;
  const ops = fieldOps(table.name, design);
  if (index === indexOf(table, old)) return ops;
  const create = { op: "create_index", table: table.name, fields: [now.name], unique: index === "unique" };
  return [...(old ? unindexOps(table, old) : []), ...ops, ...(index ? [create] : [])];
}

/** A column's own index goes with it. @param {Table} table @param {Field} field @returns {Op[]} */
export const dropOps = (table, field) => [
  ...unindexOps(table, field),
  { op: "drop_field", table: table.name, path: field.name },
];
