// Following a table and its columns through a change of the schema, whoever makes or undoes it.
/** @import {Field, Table} from "../types.js" */
/** @import {Route} from "./route.js" */
import { tableColumns } from "./columns.js";
import { recall, remember } from "./prefs.js";
import { store } from "./store.js";

/** A link's or a layer's name, without what its table puts before that. @param {Table} table */
export const ownName = (table) => table.link?.link ?? table.layer ?? table.name;

/**
 * What `old` is called now. A rename notes the old name on the new thing, and its undo takes that note away again.
 * @template {{former_names?: string[]}} T
 * @param {T} old @param {T[]} before All that there were. @param {T[]} now @param {(one: T) => string} nameOf
 */
function successor(old, before, now, nameOf) {
  const same = now.find((one) => nameOf(one) === nameOf(old));
  const isRenamed = (/** @type {T} */ one) =>
    (one.former_names?.includes(nameOf(old)) || old.former_names?.includes(nameOf(one))) &&
    !before.some((other) => nameOf(other) === nameOf(one));
  return same ?? now.find(isRenamed);
}

/** @param {Table} old @param {Table[]} before @param {Table[]} now */
function followTable(old, before, now) {
  const isAlike = (/** @type {Table} */ table) => table.kind === old.kind && table.grid === old.grid;
  return successor(old, before.filter(isAlike), now.filter(isAlike), ownName);
}

/**
 * Puts the new names in a text that starts with a path, such as a filter. Undefined if a field on the way has gone.
 * @param {string} text @param {Field[]} before @param {Field[]} now @returns {string | undefined}
 */
function followPath(text, before, now) {
  const starts = (/** @type {Field} */ { name }) => text.startsWith(name) && /^([.[:]|$)/.test(text.slice(name.length));
  const [old] = before.filter(starts).sort((a, b) => b.name.length - a.name.length);
  if (!old) return text;
  const field = successor(old, before, now, ({ name }) => name);
  if (!field) return undefined;
  const rest = text.slice(old.name.length);
  const step = /^(\[\d+\])?\./.exec(rest)?.[0];
  if (!step) return field.name + rest;
  const inner = followPath(rest.slice(step.length), old.fields ?? [], field.fields ?? []);
  return inner && field.name + step + inner;
}

/** A path as it is now, going by former names. @param {string} path @param {Field[]} fields @returns {string} */
function presentPath(path, fields) {
  const starts = (/** @type {string} */ name) => path.startsWith(name) && /^([.[]|$)/.test(path.slice(name.length));
  const names = [
    ...fields.map((field) => ({ field, name: field.name })),
    ...fields.flatMap((field) => (field.former_names ?? []).map((name) => ({ field, name }))),
  ];
  const [found] = names.filter(({ name }) => starts(name)).sort((a, b) => b.name.length - a.name.length);
  if (!found) return path;
  const rest = path.slice(found.name.length);
  const step = /^(\[\d+\])?\./.exec(rest)?.[0];
  return found.field.name + (step ? step + presentPath(rest.slice(step.length), found.field.fields ?? []) : rest);
}

/**
 * Where an edit goes that may have been begun before a rename. `table` is undefined if it has been dropped.
 * @param {string} name Of the table. @param {string} path
 */
export function presentPlace(name, path) {
  const wasCalled = (/** @type {Table} */ one) =>
    one.former_names?.some((former) => one.name.slice(0, -ownName(one).length) + former === name);
  const table = store.tables.get(name) ?? [...store.tables.values()].find(wasCalled);
  return { table, path: presentPath(path, table?.fields ?? []) };
}

/** Carries over the widths of the columns, and which are hidden. @param {Table} old @param {Table} table */
function followPrefs(old, table) {
  const follow = (/** @type {string} */ path) => followPath(path, old.fields, table.fields) ?? path;
  const widths = recall(`widths:${old.name}`, /** @type {[string, number][] | null} */ (null));
  const hidden = recall(`hidden:${old.name}`, /** @type {string[] | null} */ (null));
  if (widths)
    remember(
      `widths:${table.name}`,
      widths.map(([path, width]) => [follow(path), width]),
    );
  if (hidden) remember(`hidden:${table.name}`, hidden.map(follow));
}

/**
 * The changes to a route that keep it on the same things. Sorts and filters of dropped columns are left out.
 * @param {Route} route @param {string | undefined} cursor The path of the cursor's column.
 * @param {Table[]} before @param {Table[]} now @returns {Route}
 */
export function followRoute(route, cursor, before, now) {
  const old = before.find((one) =>
    route.grid ? one.grid === route.grid && one.layer === route.layer : one.name === route.table,
  );
  const table = old && followTable(old, before, now);
  if (!old || !table) return {};
  if (route.grid) return { layer: table.layer };
  followPrefs(old, table);
  const follow = (/** @type {string} */ text) => followPath(text, old.fields, table.fields) ?? [];
  const [moved] = [cursor ?? []].flat().flatMap(follow);
  // If its column has gone, the cursor stays at the same place.
  const place = tableColumns(old).findIndex(({ path }) => path === cursor);
  const columns = tableColumns(table).filter(({ path }) => path !== "$id");
  return {
    table: table.name,
    sort: route.sort?.flatMap(follow),
    filter: route.filter?.flatMap(follow),
    column: route.column ?? moved ?? columns[Math.min(place, columns.length - 1)]?.path,
  };
}
