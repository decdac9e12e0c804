// A grid of any number of rows, of which it asks for and draws only those in sight.
/** @import {Column, Row, Value} from "../types.js" */
/** @import {Place} from "./selection.js" */
import { oncePerFrame } from "../model/pace.js";
import { Signal } from "../model/signal.js";
import { countText } from "../model/values.js";
import { h, setText } from "../ui/dom.js";
import { drawValue } from "../ui/value.js";
import { Scroller } from "./scroller.js";
import { Selection } from "./selection.js";
import { ROW_HEIGHT, Sheet } from "./sheet.js";
import { gutterWidth } from "./widths.js";

/**
 * @typedef {object} Source
 * @property {number} total
 * @property {(index: number) => Row | undefined} at Undefined until it has come.
 * @property {(first: number, count: number) => void} show Says which rows are in sight.
 * @property {(id: string) => number} indexOf -1 unless it is loaded.
 * @property {(first: Place, last: Place) => Promise<string[]>} idsBetween With both ends.
 * @property {(ids: string[]) => Promise<Row[]>} read Leaves out those that have been deleted.
 */

/**
 * @typedef {object} Options
 * @property {string} label
 * @property {Source} source
 * @property {Column[]} columns
 * @property {import("./sheet.js").Heading[]} headings
 * @property {AbortSignal} lifetime
 * @property {(row: Row, column: Column) => Value} [valueAt]
 * @property {(row: Row, column: Column) => boolean} [isUnsaved]
 * @property {Selection} [selection] That of the grid which this one replaces.
 * @property {(column: Column, width: number) => void} [resized]
 */

let grids = 0;

export class Grid {
  /** The selection has been moved on purpose. @type {Signal} */
  selected = new Signal();
  /** These cells have been put on the clipboard. @type {Signal<{rows: Row[], columns: Column[]}>} */
  copied = new Signal();
  draw = oncePerFrame(() => this.drawNow());
  scroller = new Scroller(this.draw);
  #id = `grid${++grids}`;
  /** What each row's element shows. @type {WeakMap<Element, {row: number, id?: string}>} */
  #drawn = new WeakMap();

  /** It builds itself in `parent`, which must be on the page. @param {HTMLElement} parent @param {Options} options */
  constructor(parent, { label, source, columns, headings, lifetime, valueAt, isUnsaved, selection, resized }) {
    this.source = source;
    this.columns = columns;
    this.lifetime = lifetime;
    this.isUnsaved = isUnsaved;
    this.selection = selection ?? new Selection(source);
    this.selection.set(this.selection.cursor, this.selection.corner, columns.length);
    this.valueAt = valueAt ?? ((/** @type {Row} */ row, /** @type {Column} */ column) => column.read(row));
    this.element = h("div", {
      class: "grid",
      role: "grid",
      tabindex: 0,
      "aria-label": label,
      "aria-multiselectable": true,
    });
    this.scroller.stage.append(this.element);
    parent.replaceChildren(this.scroller.element);
    const gutter = { title: h("span"), width: gutterWidth(source.total), frozen: true };
    this.sheet = new Sheet(this.element, [gutter, ...headings], (column, width) => {
      resized?.(columns[column], width);
      this.draw();
    });
    this.sheet.body.addEventListener("scroll", this.draw);
    const sizes = new ResizeObserver(this.draw);
    sizes.observe(this.sheet.body);
    lifetime.addEventListener("abort", () => sizes.disconnect());
    this.drawNow();
  }

  get rowsInSight() {
    return Math.max(1, Math.floor(this.sheet.body.clientHeight / ROW_HEIGHT));
  }

  #measure() {
    this.scroller.setRange(Math.max(0, this.source.total * ROW_HEIGHT - this.sheet.body.clientHeight));
  }

  drawNow() {
    if (this.lifetime.aborted) return;
    this.sheet.addSlots();
    this.sheet.widen(-1, gutterWidth(this.source.total));
    this.#measure();
    const { slots } = this.sheet;
    const first = Math.floor(this.scroller.top / ROW_HEIGHT);
    this.source.show(first, slots.length);
    const inSight = this.sheet.columnsInSight();
    // A row keeps its slot while it is in sight, so scrolling fills only the rows that come in.
    for (let index = first; index < first + slots.length; index++)
      this.#drawRow(slots[index % slots.length], index, inSight);
    this.element.ariaRowCount = String(this.source.total + 1);
  }

  /** @param {import("./sheet.js").Slot} slot @param {number} index @param {boolean[]} inSight By column. */
  #drawRow({ element, gutter, cells }, index, inSight) {
    const { selection } = this;
    const row = this.source.at(index);
    this.#drawn.set(element, { row: index, id: row?.id });
    element.hidden = index >= this.source.total;
    element.style.transform = `translateY(${index * ROW_HEIGHT - this.scroller.top}px)`;
    element.ariaRowIndex = String(index + 2);
    element.classList.toggle("waiting", !row);
    const chosen = selection.hasRow(index);
    element.classList.toggle("chosen", chosen);
    element.classList.toggle("kept", Boolean(row?.kept));
    element.classList.toggle("deleted", Boolean(row?.deleted));
    setText(gutter, countText(index + 1));
    const several = selection.width * selection.height > 1;
    this.columns.forEach((column, number) => {
      const cell = cells[number];
      const cursor = selection.isCursor({ row: index, column: number });
      const shown = inSight[number] || cursor ? row : undefined;
      drawValue(cell, column.field, shown && this.valueAt(shown, column), shown?.id ?? "");
      cell.classList.toggle("away", !inSight[number]);
      cell.classList.toggle("selected", several && chosen && selection.hasColumn(number));
      cell.classList.toggle("unsaved", Boolean(shown && this.isUnsaved?.(shown, column)));
      cell.classList.toggle("cursor", cursor);
      if (!cursor) return;
      cell.id = `${this.#id}-${index % this.sheet.slots.length}-${number}`;
      this.element.setAttribute("aria-activedescendant", cell.id);
    });
  }

  /** @param {Place} place @param {boolean} [centre] Puts a row that is out of sight in the middle, not at the edge. */
  reveal({ row, column }, centre = false) {
    const { body, edges, frozen } = this.sheet;
    const top = row * ROW_HEIGHT;
    const least = top + ROW_HEIGHT - body.clientHeight;
    this.#measure();
    if (this.scroller.top > top || this.scroller.top < least) {
      const nearest = this.scroller.top > top ? top : least;
      this.scroller.scrollTo(centre ? (top + least) / 2 : nearest);
    }
    const left = Math.max(body.scrollLeft, edges[column + 1] - body.clientWidth);
    body.scrollLeft = Math.min(left, edges[column] - edges[frozen]);
  }

  /** @param {Place} cursor @param {Place} [corner] @param {string[]} [ids] The rows, if they are known. */
  select(cursor, corner = cursor, ids = undefined) {
    this.selection.set(cursor, corner, this.columns.length, ids);
    this.draw();
    this.selected.emit();
  }

  /**
   * @param {number} rows @param {number} columns @param {boolean} [stretch]
   * @returns {boolean} Whether there was room to move.
   */
  move(rows, columns, stretch = false) {
    const { cursor, corner } = this.selection;
    const from = stretch ? corner : cursor;
    const to = { row: from.row + rows, column: from.column + columns, id: rows ? undefined : from.id };
    this.select(stretch ? cursor : to, to);
    const reached = this.selection.corner;
    this.reveal(reached);
    return reached.row !== from.row || reached.column !== from.column;
  }

  /** Where a cell is on the screen, if it is in sight. @param {number} row @param {number} column */
  boxAt(row, column) {
    const { slots } = this.sheet;
    const first = Math.floor(this.scroller.top / ROW_HEIGHT);
    if (this.lifetime.aborted || row < first || row >= first + slots.length) return undefined;
    return slots[row % slots.length].cells[column].getBoundingClientRect();
  }

  /** Where the cursor is on the screen, once it has been brought into sight. */
  cursorBox() {
    const { cursor } = this.selection;
    this.reveal(cursor);
    this.drawNow();
    return this.boxAt(cursor.row, cursor.column) ?? this.element.getBoundingClientRect();
  }

  /** The column is -1 in the gutter. @param {{clientX: number, clientY: number}} point @returns {Place} */
  placeAt({ clientX, clientY }) {
    const { body, edges, frozen } = this.sheet;
    const { left, top } = body.getBoundingClientRect();
    const x = clientX - left;
    return {
      row: Math.floor((clientY - top + this.scroller.top) / ROW_HEIGHT),
      column: edges.findLastIndex((edge) => edge <= (x < edges[frozen] ? x : x + body.scrollLeft)),
    };
  }

  /**
   * The row is the one that was drawn there, even if the rows have moved since.
   * @param {MouseEvent} click @returns {Place}
   */
  placeOf(click) {
    const slot = this.sheet.slots.find(({ element }) => element.contains(/** @type {Node} */ (click.target)));
    return { ...this.placeAt(click), ...(slot && this.#drawn.get(slot.element)) };
  }

  focus() {
    this.element.focus({ preventScroll: true });
  }
}
