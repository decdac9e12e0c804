// The selected cells: some columns of some rows. The rows are held by id, so that the selection never takes in
// another row when others come, go or move. Positions serve only until the ids are known.
/** @import {Source} from "./grid.js" */
import { throttled } from "../model/pace.js";
import { countText } from "../model/values.js";

/** @typedef {{row: number, column: number, id?: string}} Place With an `id`, `row` is where that was last seen. */

export const MOST_ROWS = 100_000; // as many as a batch takes

export class Selection {
  /** @type {Place} */
  cursor = { row: 0, column: 0 };
  /** Where the selection was stretched to. @type {Place} */
  corner = { row: 0, column: 0 };
  /** From the top down. @type {Set<string> | null} */
  #ids = null;
  /** @type {Promise<string[]> | null} */
  #reading = null;
  // A failure is reported by whatever needs the rows.
  #readSoon = throttled(async () => {
    if (!this.#ids && this.height > 1) await this.ids().catch(() => {});
  }, 100);

  /** @param {Source} source */
  constructor(source) {
    this.source = source;
  }

  /** The cursor and the corner, the upper one first. */
  get ends() {
    return this.corner.row < this.cursor.row ? [this.corner, this.cursor] : [this.cursor, this.corner];
  }
  get left() {
    return Math.min(this.cursor.column, this.corner.column);
  }
  get right() {
    return Math.max(this.cursor.column, this.corner.column);
  }
  get height() {
    return this.#ids ? this.#ids.size : Math.abs(this.corner.row - this.cursor.row) + 1;
  }
  get width() {
    return this.right - this.left + 1;
  }

  /** @param {string} id */
  includes(id) {
    return Boolean(this.#ids?.has(id));
  }

  /** @param {number} index */
  hasRow(index) {
    const id = this.source.at(index)?.id;
    if (id && this.#ids) return this.#ids.has(id);
    const [first, last] = this.ends;
    return index >= first.row && index <= last.row;
  }

  /** @param {number} column */
  hasColumn(column) {
    return column >= this.left && column <= this.right;
  }

  /** @param {Place} place */
  isCursor({ row, column }) {
    const { cursor } = this;
    return column === cursor.column && (cursor.id ? this.source.at(row)?.id === cursor.id : row === cursor.row);
  }

  /**
   * @param {Place} cursor @param {Place} corner @param {number} columns How many there are.
   * @param {string[]} [ids] By default, the rows from the cursor to the corner.
   */
  set(cursor, corner, columns, ids) {
    const sameRows = cursor.id && corner.id && cursor.id === this.cursor.id && corner.id === this.corner.id;
    [this.cursor, this.corner] = [cursor, corner].map(({ row, column, id }) => ({
      row,
      column: Math.max(0, Math.min(column, columns - 1)),
      id,
    }));
    if (!sameRows) this.#forgetIds();
    if (ids) this.#ids = new Set(ids);
    this.follow([]);
    this.#readSoon();
  }

  /** Catches up with the source's rows. @param {string[]} vanished Rows that were in sight, and are no longer there. */
  follow(vanished) {
    const { cursor, corner, source } = this;
    for (const id of vanished) this.#ids?.delete(id);
    if (this.#ids?.size === 0) this.#forgetIds();
    const [first, last] = this.ends;
    if (first.id && vanished.includes(first.id)) first.id = [...(this.#ids ?? [])].at(0);
    if (last.id && vanished.includes(last.id)) last.id = [...(this.#ids ?? [])].at(-1);
    for (const place of [cursor, corner]) {
      const index = place.id ? source.indexOf(place.id) : -1;
      place.row = index >= 0 ? index : Math.max(0, Math.min(place.row, source.total - 1));
      place.id ??= source.at(place.row)?.id;
    }
    this.#ids ??= this.#loadedIds();
    if (cursor.id && source.at(cursor.row)?.deleted && this.height > 1) this.#ids?.delete(cursor.id);
  }

  #forgetIds() {
    this.#ids = null;
    this.#reading = null;
  }

  /** Null unless both ends of the selection are loaded. */
  #loadedIds() {
    const [first, last] = this.ends;
    if (first.id && first.id === last.id) return new Set([first.id]);
    const isLoaded = (/** @type {Place} */ { row, id }) => id && this.source.at(row)?.id === id;
    if (!isLoaded(first) || !isLoaded(last)) return null;
    return new Set(
      Array.from({ length: last.row - first.row + 1 }, (_, at) => this.source.at(first.row + at)?.id ?? ""),
    );
  }

  /** The ids in the order in which they are shown, or null if they have still to be read. */
  knownIds() {
    if (!this.#ids) return null;
    const ids = [...this.#ids];
    if (ids.some((id) => this.source.indexOf(id) < 0)) return ids;
    return ids.sort((a, b) => this.source.indexOf(a) - this.source.indexOf(b));
  }

  /** Those of the present selection, even if it changes before they come. @returns {Promise<string[]>} */
  async ids() {
    if (this.height > MOST_ROWS)
      throw new Error(
        `${countText(this.height)} rows are selected, and the most at once is ${countText(MOST_ROWS)}. Use SQL for more.`,
      );
    const known = this.knownIds();
    if (known) return known;
    const [first, last] = this.ends;
    this.#reading ??= this.source.idsBetween({ ...first }, { ...last });
    const reading = this.#reading;
    const ids = await reading;
    if (reading === this.#reading && ids.length) this.#ids ??= new Set(ids);
    return ids;
  }
}
