// One table: joins its rows, its grid and the address, and keeps the cursor on its row while others come and go.
/** @import {Cell, Table} from "../types.js" */
/** @import {Query} from "./rows.js" */
import { enableCopy } from "../grid/copy.js";
import { Grid } from "../grid/grid.js";
import { steer } from "../grid/steering.js";
import { fittingWidths, frozenCount, gutterWidth, numberWidth } from "../grid/widths.js";
import { columnHolding, tableColumns } from "../model/columns.js";
import { drafts, draftsChanged, draftsOf } from "../model/drafts.js";
import { unconfirmedChanged, beforeUndoOrRedo, valueOf, wrote } from "../model/edits.js";
import { throttled } from "../model/pace.js";
import { recall, remember } from "../model/prefs.js";
import { amendRoute, route } from "../model/route.js";
import { changed, holdsEntities, mayRename, resized, store } from "../model/store.js";
import { isNumber } from "../model/values.js";
import { hasCode } from "../net/api.js";
import { inspect } from "../panel/panel.js";
import { h } from "../ui/dom.js";
import { isTextBox } from "../ui/keys.js";
import { attempt, tell } from "../ui/toast.js";
import { holdKeys, refuseKeys } from "../ui/typeahead.js";
import { abilities } from "./actions.js";
import { enableCommands, targetOfCursor } from "./commands.js";
import { buildFrame } from "./frame.js";
import { heading, markSort, shownColumns } from "./headings.js";
import { Rows } from "./rows.js";

export class TableView {
  body = h("div", { class: "body" });
  /** @type {Grid | null} */
  grid = null;
  /** @type {HTMLElement[]} */
  #headings = [];
  #gridLifetime = new AbortController();
  /**
   * A cell has been edited since the last click. The rows in sight then keep their places, whoever changes or deletes
   * them, so that a run of typing goes through them in the order in which they were shown.
   */
  #typing = false;
  /** The rows that Enter has left behind in one run down the table, and the row that it has come to. */
  #run = { passed: new Set(), reached: /** @type {string | undefined} */ (undefined) };
  /** Even the cursor's row is not kept in place, as the user has just deleted or undone something. */
  #lettingGo = false;
  /** Settles once the rows are those of the search and filters. @type {Promise<unknown> | null} */
  refining = null;
  /** Whether the cursor's row is written to the address: not until the view has gone to the row named there. */
  #bookmarks = false;
  /** Of the columns that the user has sized. @type {Map<string, number>} */
  #widths;
  #updateFrame;

  /** @param {HTMLElement} element @param {Table} table @param {AbortSignal} lifetime */
  constructor(element, table, lifetime) {
    const { sort = [], filter = [], search = "", row, column } = route;
    this.element = element;
    this.table = table;
    this.lifetime = lifetime;
    this.columns = tableColumns(table);
    this.#widths = new Map(recall(`widths:${table.name}`, []));
    const steady = table.kind === "record" || table.kind === "attribute" || Boolean(table.link && !table.link.holder);
    this.rows = new Rows(
      { table: table.name, sort, filter, search, steady },
      (one, isInAnswer) => this.#stays(one, isInAnswer),
      lifetime,
    );
    this.#updateFrame = buildFrame(this);
    this.#updateFrame();

    const refreshNames = throttled(this.rows.refresh, 400, lifetime);
    changed.on((changes) => {
      if (!changes || changes.some((change) => change.table === table.name)) this.rows.refresh();
      else if (changes.some(mayRename)) refreshNames();
    }, lifetime);
    wrote.on(() => this.rows.reload(), lifetime);
    unconfirmedChanged.on(() => this.grid?.draw(), lifetime);
    draftsChanged.on(() => this.grid?.draw(), lifetime);
    beforeUndoOrRedo.on(() => this.letGo(), lifetime);
    resized.on(this.#updateFrame, lifetime);
    const opened = new Promise((resolve) => {
      lifetime.addEventListener("abort", resolve);
      this.rows.loaded.on((vanished) => {
        if (!this.grid && !this.rows.error) return resolve(attempt(() => this.#open(row, column)));
        this.#onLoaded(vanished);
        resolve(undefined);
      }, lifetime);
    });
    if (!isTextBox(document.activeElement)) holdKeys(() => opened);
    this.rows.load();
  }

  /** @param {string} [id] @param {string} [path] */
  async #open(id, path) {
    const grid = this.buildGrid();
    if (document.activeElement === document.body || document.activeElement?.matches("nav :is(a, button), .problems a"))
      grid.focus();
    const column = path === undefined ? undefined : columnHolding(grid.columns, path);
    if (id) await this.goToRow(id, undefined, column);
    else if (column !== undefined && this.rows.total) grid.select({ row: 0, column });
    if (this.lifetime.aborted) return;
    if (path !== undefined) amendRoute({ column: undefined });
    this.#onLoaded([]);
    this.#onSelected();
    this.#bookmarks = true;
  }

  /** @type {import("./rows.js").Stays} */
  #stays(row, isInAnswer) {
    const { table, grid } = this;
    const takesEdits = table.kind !== "event" && (table.writable || abilities(table).add);
    if (!grid || !takesEdits || this.#lettingGo) return false;
    if (this.#typing) return true;
    if (isInAnswer) return false;
    return row.id === grid.selection.cursor.id || (!row.deleted && grid.selection.includes(row.id));
  }

  /** Keeps the rows in sight in their places from now on, since they are being edited. */
  holdInPlace() {
    this.#typing = true;
    this.#lettingGo = false;
  }

  /**
   * Takes the cursor down from an edited row. Once out of sight, the rows of a long run take their new places, which
   * may be further down, so those are stepped over.
   * @param {Grid} grid @returns {boolean} Whether there was a row to go to.
   */
  moveDown(grid) {
    const { row, id } = grid.selection.cursor;
    const passed = this.#run.reached === id ? this.#run.passed : new Set();
    passed.add(id);
    let next = row + 1;
    while (passed.has(this.rows.at(next)?.id)) next++;
    const moved = next < this.rows.total && grid.move(next - row, 0);
    this.#run = { passed, reached: grid.selection.cursor.id };
    return moved;
  }

  /** Lets the rows take the places that the sort and filters give them. */
  #release() {
    this.#typing = false;
    this.#run.passed.clear();
    if (this.rows.held.some((row) => row.kept)) this.rows.refresh();
  }

  /** Lets every row go where it belongs after the write that is on its way, the cursor's too. */
  letGo() {
    const answered = new AbortController();
    this.#typing = false;
    this.#lettingGo = true;
    wrote.on(async () => {
      answered.abort();
      await this.rows.reload();
      this.#lettingGo = false;
    }, answered.signal);
  }

  /** Shows the rows just as the sort and filters have them. */
  async rearrange() {
    this.#typing = false;
    this.#lettingGo = true;
    await this.rows.reload();
    this.#lettingGo = false;
  }

  buildGrid() {
    const { table, rows } = this;
    const old = this.grid;
    const focused = document.activeElement === old?.element;
    const columns = shownColumns(this);
    const room = this.body.clientWidth - gutterWidth(rows.total) - 16;
    const widths = fittingWidths(columns, rows.held, room).map(
      (width, at) => this.#widths.get(columns[at].path) ?? width,
    );
    const frozen = frozenCount(columns, widths, table.label ?? "$name", room);
    this.#gridLifetime.abort();
    this.#gridLifetime = new AbortController();
    this.#headings = columns.map((column) => heading(this, column));
    const grid = new Grid(this.body, {
      label: table.name,
      source: rows,
      columns,
      lifetime: AbortSignal.any([this.lifetime, this.#gridLifetime.signal]),
      headings: widths.map((width, index) => ({ title: this.#headings[index], width, frozen: index < frozen })),
      valueAt: (row, column) => valueOf({ table, row, column }),
      isUnsaved: (row, column) => drafts.length > 0 && draftsOf({ table, row, column }).length > 0,
      selection: old?.selection,
      resized: (column, width) => {
        this.#widths.set(column.path, width);
        remember(`widths:${table.name}`, [...this.#widths]);
      },
    });
    this.grid = grid;
    steer(grid);
    enableCopy(grid);
    enableCommands(this, grid);
    grid.element.addEventListener("click", () => this.#release());
    grid.selected.on(() => this.#onSelected());
    if (old) grid.scroller.scrollTo(old.scroller.top);
    if (focused) grid.focus();
    this.#markSort();
    this.#updateFrame();
    return grid;
  }

  #markSort() {
    this.grid?.columns.forEach((column, index) => markSort(this.#headings[index], column, this.rows.query.sort));
  }

  /** @param {string[]} vanished */
  #onLoaded(vanished) {
    const { grid, rows } = this;
    const before = grid?.selection.cursor.id;
    grid?.selection.follow(vanished);
    if (grid?.selection.cursor.id !== before) this.#onSelected();
    grid?.columns.forEach((column, index) => {
      if (isNumber(column.field) && !this.#widths.has(column.path))
        grid.sheet.widen(index, numberWidth(column, rows.held));
    });
    grid?.draw();
    this.#updateFrame();
  }

  #onSelected() {
    const row = this.cursorCell()?.row;
    this.#updateFrame();
    if (!row) {
      if (!this.rows.total) inspect(null);
      return;
    }
    if (this.#bookmarks) amendRoute({ row: row.id });
    inspect(holdsEntities(this.table) ? row.id : targetOfCursor(this));
    // A row that was kept only because the cursor was on it can go now.
    if (!this.#typing && this.rows.held.some((one) => one.kept && one !== row)) this.rows.refresh();
  }

  /** @returns {Cell | undefined} Undefined while the cursor's row is not loaded. */
  cursorCell() {
    if (!this.grid) return undefined;
    const { id, column } = this.grid.selection.cursor;
    const row = id && this.rows.at(this.rows.indexOf(id));
    return row ? { table: this.table, row, column: this.grid.columns[column] } : undefined;
  }

  /** Scrolls to the cursor's row, and loads it. @param {Grid} grid @param {AbortSignal} abandoned */
  async findCursor(grid, abandoned) {
    for (let tries = 0; !this.cursorCell() && this.rows.total && !this.lifetime.aborted; tries++) {
      const { cursor } = grid.selection;
      const row = cursor.id ? await this.rows.positionOf(cursor.id) : cursor.row;
      if (abandoned.aborted) return;
      if (row === null || tries === 5) {
        grid.select({ row: cursor.row, column: cursor.column });
        return refuseKeys("The cursor’s row has left this view");
      }
      cursor.row = row;
      await this.#bringIntoSight(grid);
      if (this.rows.error) throw this.rows.error;
    }
  }

  /** @param {Grid} grid */
  async #bringIntoSight(grid) {
    grid.reveal(grid.selection.cursor, true);
    grid.drawNow();
    await this.rows.reload();
  }

  isNarrowed() {
    return this.rows.query.filter.length > 0 || this.rows.query.search !== "";
  }

  /** Why its cells cannot be edited. */
  whyReadOnly() {
    if (store.readOnly) return "This inspector is read-only";
    if (this.table.opaque) return "This table has no fields, so its rows cannot be edited";
    return this.table.writable
      ? "This column cannot be edited"
      : "The library keeps this table, so its cells cannot be edited";
  }

  /**
   * The cursor stays with its row if that is still shown, though the view starts at the top. A new search takes it to
   * the first match.
   * @param {Partial<Query>} change
   */
  async refine(change) {
    const id = change.search ? undefined : this.grid?.selection.cursor.id;
    amendRoute({ ...change, row: undefined });
    this.#typing = false;
    const query = { ...this.rows.query, ...change };
    const isOver = () => this.rows.query !== query || this.lifetime.aborted;
    const refining = this.rows.setQuery(query).then(async () => {
      if (isOver()) return;
      // What makes this fail has also kept the rows from coming, and is shown in their place.
      const row = id ? await this.rows.positionOf(id).catch(() => null) : null;
      if (isOver()) return;
      this.refining = null;
      const cursor = this.grid?.selection.cursor;
      // A click meanwhile has chosen another row.
      if (!cursor || (id && cursor.id && cursor.id !== id)) return;
      this.grid?.select(row === null ? { row: 0, column: cursor.column } : { ...cursor, row, id });
    });
    this.refining = refining;
    this.grid?.scroller.scrollTo(0);
    this.#markSort();
    this.#updateFrame();
    await refining;
  }

  /**
   * Clears the search and filters if they hide it.
   * @param {string} id @param {AbortSignal} [abandoned] @param {number} [column]
   */
  async goToRow(id, abandoned, column) {
    const find = () =>
      this.rows.positionOf(id).catch((error) => {
        if (this.lifetime.aborted || hasCode(error, "invalid")) return null;
        throw error;
      });
    const isOver = () => this.lifetime.aborted || abandoned?.aborted;
    let row = await find();
    if (row === null && this.isNarrowed() && !isOver()) {
      await this.refine({ filter: [], search: "" });
      row = await find();
      if (row !== null) tell("The search and filters hid that row, so they were cleared");
    }
    if (row !== null && row >= this.rows.total) await this.rows.reload();
    const { grid } = this;
    if (isOver() || !grid) return;
    if (row === null) {
      tell(`That row is not in ${this.table.name} any more`);
      return refuseKeys("The row is not here");
    }
    this.#typing = false;
    grid.select({ row, column: column ?? grid.selection.cursor.column, id });
    await this.#bringIntoSight(grid);
    if (!isOver()) this.#onSelected();
  }
}
