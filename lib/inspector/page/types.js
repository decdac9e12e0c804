// The shapes of the HTTP API's answers (docs/http.md), and those that the page's modules share.

/** @typedef {any} Value As the API gives it; its field tells which kind. */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} type
 * @property {boolean} [list]
 * @property {number} [count]
 * @property {boolean} [nullable]
 * @property {boolean} [key]
 * @property {boolean} [required]
 * @property {string} [description]
 * @property {number | string} [min]
 * @property {number | string} [max]
 * @property {number} [max_bytes]
 * @property {{name: string, value: number | string}[]} [names]
 * @property {Field[]} [fields]
 * @property {string | null} [target]
 * @property {boolean} [target_guessed]
 * @property {string} [on_target_destroy]
 * @property {Value} [default]
 * @property {string} [default_text]
 * @property {string[]} [former_names]
 */

/** @typedef {{link: string, kind: string, inverse_name: string | null, on_target_destroy: string, holder: string | null}} Link */
/** @typedef {{id: string, joins?: string[]}} Edge */
/** @typedef {Link & {direction: "in" | "out", count: number, edges: Edge[]}} Edges */

/**
 * @typedef {object} Table
 * @property {string} name
 * @property {string} kind
 * @property {number} count
 * @property {{total: number, rows: number, ids: number, spare: number, index: number}} memory
 * @property {boolean} writable
 * @property {boolean} opaque
 * @property {boolean} transient
 * @property {boolean} ordered
 * @property {boolean} fixed
 * @property {string[]} [former_names]
 * @property {{fields: string[], unique: boolean, natural: boolean}[]} [indexes]
 * @property {string | null} label
 * @property {Field[]} fields
 * @property {Link} [link]
 * @property {string} [grid]
 * @property {string} [layer]
 */

/**
 * @typedef {object} Row
 * @property {string} id
 * @property {string} [name]
 * @property {Value[]} values
 * @property {number} asked When it was requested, as counted by `tick` in net/api.js.
 * @property {boolean} [kept] The page shows it where it was, though the sort and filters would not.
 * @property {boolean} [deleted] It is kept though the table no longer has it.
 */

/**
 * @typedef {{name: string | null, about?: string, table: string | null, key?: Value, missing_from?: string | null}} Name
 */
/** @typedef {{columns: string[], rows: Value[][], cut: boolean, changes: number, note?: string}} Result Of SQL. */
/** @typedef {{steps: number, done: number, undo: string | null, redo: string | null}} History */
/** @typedef {{id: string, rows: {table: string, values: Value[]}[], links: Edges[], asked: number, schema: number}} Entity */
/** @typedef {[number[], number[]]} Box */
/** @typedef {{table: string, count: number, box?: Box | null}} TableChange */
/** @typedef {{name: string, table: string, type: string, transient: boolean, extent?: Box | null}} Layer */

/**
 * One value of a row: a field, or a member or an item of one.
 * @typedef {object} Column
 * @property {string} path
 * @property {string} title
 * @property {Field} field
 * @property {Field} [whole] The table's own field that it is, or is a part of.
 * @property {boolean} editable
 * @property {(row: Row) => Value} read
 * @property {Value} [fallback] What a new row has there.
 */

/** @typedef {{table: Table, row: Row, column: Column}} Cell */
/** @typedef {Record<string, unknown>} Op One operation of a batch. */

export {};
