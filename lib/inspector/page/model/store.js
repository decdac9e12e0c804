// What is known of the database as a whole, kept current by the server's events.
/** @import {History, Table, TableChange} from "../types.js" */
import { get, known } from "../net/api.js";
import { learnNames } from "./names.js";
import { throttled } from "./pace.js";
import { Signal } from "./signal.js";

export const store = {
  loaded: false,
  readOnly: false,
  /** @type {string | null} */
  title: null,
  /** What the program wants every page to show. @type {string | null} */
  warning: null,
  /** @type {Map<string, Table>} */
  tables: new Map(),
  /** @type {History} */
  history: { steps: 0, done: 0, undo: null, redo: null },
};

/** The set of tables, or their fields, have changed. @type {Signal} */
export const reshaped = new Signal();
/** Counts or memory have changed. @type {Signal} */
export const resized = new Signal();
/** These tables have changed, or with null, any may have. @type {Signal<TableChange[] | null>} */
export const changed = new Signal();
/** @type {Signal} */
export const historyMoved = new Signal();

let historySeq = -1;
let shape = "";
let tablesAsked = 0;

/** Answers and events race, so the later one wins. @param {{history?: History, seq: number}} news */
export function learnHistory({ history, seq }) {
  if (!history || seq < historySeq) return;
  historySeq = seq;
  store.history = history;
  historyMoved.emit();
}

/** @param {Table[]} tables */
function learnSizes(tables) {
  for (const { name, count, memory } of tables) Object.assign(store.tables.get(name) ?? {}, { count, memory });
  resized.emit();
}

// Events tell counts but not memory. A failure here shows as a lost connection.
const readSizes = throttled(
  () =>
    get("tables", { schemas: false }).then(
      ({ tables }) => learnSizes(tables),
      () => {},
    ),
  2000,
);

/** A table's schema as text, without what changes with the rows. @param {Table | undefined} table */
export const shapeOf = (table) => JSON.stringify({ ...table, count: 0, memory: 0 });

/** Reads the schemas again. Events and answers both call for that, so the later request wins. */
async function reload() {
  const answer = await get("tables");
  if (answer.asked < tablesAsked) return;
  tablesAsked = answer.asked;
  known.schema = answer.schema;
  const before = shape;
  shape = [answer.title, ...answer.tables.map(shapeOf)].join();
  store.loaded = true;
  store.readOnly = answer.read_only;
  store.title = answer.title;
  store.warning = answer.warning;
  historySeq = -1;
  learnHistory(answer);
  if (shape !== before) {
    store.tables = new Map(answer.tables.map((/** @type {Table} */ table) => [table.name, table]));
    reshaped.emit();
  }
  learnSizes(answer.tables);
  changed.emit(null);
}

// A failure here shows as a lost connection.
known.catchUp = throttled(() => reload().catch(() => {}));

/** Takes in one of the server's events. @param {string} kind @param {any} event */
export async function handleEvent(kind, event) {
  if (kind !== "change") return reload();
  learnNames(event.names);
  if (event.seq > historySeq) learnHistory(event);
  for (const { table, count } of event.tables) Object.assign(store.tables.get(table) ?? {}, { count });
  resized.emit();
  readSizes();
  changed.emit(event.tables);
}

/** Whether a change there can give an entity another name. @param {TableChange} change */
export function mayRename(change) {
  const table = store.tables.get(change.table);
  return Boolean(table && holdsEntities(table) && (table.label || table.fields.some((field) => field.key)));
}

/** Whether its rows' ids are entities. @param {Table} table */
export const holdsEntities = (table) => ["record", "attribute"].includes(table.kind) || table.name === "$entities";

/** @param {(table: Table) => unknown} test */
export const tablesWhere = (test) => [...store.tables.values()].filter(test);

export const gridNames = () => [...new Set(tablesWhere((table) => table.grid).map((table) => table.grid ?? ""))];
