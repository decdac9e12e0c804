// The rows around what is in sight, of a sorted and filtered table. They always come from one request, so that no row
// is doubled or missed where two pages meet. Rows that the user is working on stay where they are.
/** @import {Row} from "../types.js" */
/** @import {Place} from "../grid/selection.js" */
import { throttled } from "../model/pace.js";
import { Signal } from "../model/signal.js";
import { get, post } from "../net/api.js";
import { arrange } from "./arrange.js";

/** @typedef {{table: string, sort: string[], filter: string[], search: string, steady: boolean}} Query */
/** @typedef {{first: number, count: number}} Sight */

/**
 * Whether a row in sight keeps its place.
 * @typedef {(row: Row, isInAnswer: boolean) => boolean} Stays
 */

const AHEAD = 150; // rows on each side, while scrolling
const AROUND = 30; // and when only changes are followed
const NEAR = 10; // rows on each side that count as in sight
const SLACK = 500; // rows by which the end of a range may have moved since it was seen
const PAGE = 1000;

/** @param {{rows: Row[], asked: number}} answer */
const stamped = ({ rows, asked }) => rows.map((row) => ({ ...row, asked }));

/** Rows as they are now, by id. @param {string} table @param {string[]} ids */
export async function lookUp(table, ids) {
  /** @type {Map<string, Row>} */
  const found = new Map();
  for (let first = 0; first < ids.length; first += PAGE) {
    const answer = await post("lookup", { table, ids: ids.slice(first, first + PAGE) });
    for (const row of stamped(answer)) found.set(row.id, row);
  }
  return found;
}

export class Rows {
  /** How many rows the server's view has. */
  matching = 0;
  /** And how many are shown, with those that are kept. */
  total = 0;
  /** Why the last request failed. @type {unknown} */
  error = null;
  /** The server has not yet sorted the latest values, or the rows are those of an earlier query. */
  unsettled = true;
  /** Gives the ids of rows that were in sight, and are no longer shown. @type {Signal<string[]>} */
  loaded = new Signal();
  /** @type {Row[]} */
  held = [];
  /** @type {Map<string, number>} */
  #indexes = new Map();
  /** The query that `held` is for. @type {Query | null} */
  #heldQuery = null;
  #offset = 0;
  #span = { first: 0, end: 0 };
  /** @type {Sight} */
  #sight = { first: 0, count: 50 };
  #margin = AHEAD;
  #stale = true;

  /** @param {Query} query @param {Stays} stays @param {AbortSignal} lifetime */
  constructor(query, stays, lifetime) {
    this.query = query;
    this.stays = stays;
    this.lifetime = lifetime;
    this.load = throttled(() => this.#fetch(), 0, lifetime);
    this.refresh = throttled(() => this.reload(), 80, lifetime);
  }

  /** @param {Query} query */
  setQuery(query) {
    this.query = query;
    this.unsettled = true;
    this.#sight = { ...this.#sight, first: 0 };
    return this.reload();
  }

  reload() {
    this.#stale = true;
    return this.load();
  }

  /** @param {number} index @returns {Row | undefined} */
  at(index) {
    return this.held[index - this.#offset];
  }

  /** @param {string} id @returns {number} -1 if it is not near. */
  indexOf(id) {
    return this.#indexes.get(id) ?? -1;
  }

  /** @param {number} first @param {number} count */
  show(first, count) {
    this.#sight = { first, count };
    if (this.#covered() || this.error) return;
    this.#margin = AHEAD;
    this.load();
  }

  #covered() {
    const { first, count } = this.#sight;
    const slack = AROUND - 5;
    return (
      Math.max(0, first - slack) >= this.#span.first && Math.min(this.total, first + count + slack) <= this.#span.end
    );
  }

  async #fetch() {
    if (!this.#stale && this.#covered()) return;
    const { query } = this;
    const sight = this.#sight;
    const offset = Math.max(0, sight.first - this.#margin);
    const limit = Math.min(PAGE, sight.count + 2 * this.#margin);
    this.#stale = false;
    this.#margin = AROUND;
    try {
      const answer = await get("rows", { ...query, offset, limit }, this.lifetime);
      if (query !== this.query) return;
      const fresh = stamped(answer);
      this.#span = { first: offset, end: offset + limit };
      Object.assign(this, { matching: answer.total, error: null, unsettled: !answer.settled });
      if (!answer.settled) this.refresh();
      const strays = this.#take(fresh, offset, sight);
      if (!strays.length) return;
      await this.#readStrays(strays);
      if (query === this.query) this.#take(fresh, offset, sight);
    } catch (error) {
      this.error = error;
      this.loaded.emit([]);
    }
  }

  /**
   * @param {Row[]} fresh @param {number} offset @param {Sight} sight
   * @returns {string[]} The rows that stay though `fresh` lacks them.
   */
  #take(fresh, offset, sight) {
    const shown = this.#heldQuery === this.query ? this.held : [];
    const start = sight.first - this.#offset;
    const near = shown.slice(Math.max(0, start - NEAR), Math.max(0, start + sight.count + NEAR));
    const inAnswer = new Set(fresh.map(({ id }) => id));
    const staying = new Set(near.filter((row) => this.stays(row, inAnswer.has(row.id))).map(({ id }) => id));
    this.held = arrange(shown, fresh, staying, offset - this.#offset);
    this.#heldQuery = this.query;
    this.#offset = offset;
    this.#indexes = new Map(this.held.map(({ id }, index) => [id, offset + index]));
    this.total = this.matching + this.held.length - fresh.length;
    this.loaded.emit(near.map(({ id }) => id).filter((id) => !this.#indexes.has(id)));
    return [...staying].filter((id) => !inAnswer.has(id));
  }

  /** Brings their values up to date, or finds them deleted. @param {string[]} ids */
  async #readStrays(ids) {
    const found = await this.lookUp(ids);
    this.held = this.held.map((row) => (ids.includes(row.id) ? (found.get(row.id) ?? { ...row, deleted: true }) : row));
  }

  /** @param {string[]} ids */
  lookUp(ids) {
    return lookUp(this.query.table, ids);
  }

  /**
   * Loaded rows are given as they are shown, since that is what the user has seen. The rest are read.
   * @param {string[]} ids
   */
  async read(ids) {
    const loaded = ids.map((id) => this.at(this.indexOf(id)));
    const found = await this.lookUp(ids.filter((_, index) => !loaded[index]));
    return ids.flatMap((id, index) => loaded[index] ?? found.get(id) ?? []).filter((row) => !row.deleted);
  }

  /** If `last` has no id, the range has as many rows as the positions say. @param {Place} first @param {Place} last */
  async idsBetween(first, last) {
    const count = Math.min(last.row + 1, this.total) - first.row;
    if (count <= 0) return [];
    const startIsLoaded = this.at(first.row) && (!first.id || this.indexOf(first.id) === first.row);
    const shown = startIsLoaded ? this.held.slice(first.row - this.#offset).slice(0, count) : [];
    const shownIds = shown.map(({ id }) => id);
    if (shown.length === count && (!last.id || last.id === shownIds.at(-1))) return shownIds;

    const offset = Math.max(0, first.row - SLACK);
    /** @type {{ids: string[]}} */
    const { ids } = await get("ids", { ...this.query, offset, limit: count + 2 * SLACK }, this.lifetime);
    // The server's list is joined on at the last shown row that is in its proper place.
    const seam = shown.findLast((row) => !row.kept)?.id ?? first.id;
    const start = seam ? ids.indexOf(seam) : first.row - offset;
    const end = last.id ? ids.indexOf(last.id) : ids.length;
    if (start < 0 || end < start) throw new Error("The selected rows have moved meanwhile. Select them again.");
    const all = [...new Set([...shownIds, ...ids.slice(start, end + 1)])];
    return last.id ? all : all.slice(0, count);
  }

  /** @param {string} id @returns {Promise<number | null>} */
  async positionOf(id) {
    for (let tries = 0; ; tries++) {
      const { position, settled } = await get("position", { ...this.query, id }, this.lifetime);
      if (settled || tries === 20) return position;
    }
  }
}
