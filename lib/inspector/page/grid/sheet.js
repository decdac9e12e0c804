// The elements of a grid: a row of headings, and one screenful of empty rows, called slots, which the grid moves and
// fills. This lays out the columns, keeps the first ones in sight, and lets the user resize them.
import { h } from "../ui/dom.js";

export const ROW_HEIGHT = 28;
const LEAST_WIDTH = 40;
const AHEAD = 200; // pixels: the browser scrolls sideways a frame before it says so

/** @typedef {{element: HTMLElement, gutter: HTMLElement, cells: HTMLElement[]}} Slot */
/** @typedef {{title: HTMLElement, width: number, frozen?: boolean}} Heading */

/**
 * @typedef {object} SheetColumn
 * @property {number} width
 * @property {HTMLElement[]} elements Its header, then its cell in each slot.
 * @property {HTMLElement} [handle] Dragged to resize the column. The gutter has none.
 */

export class Sheet {
  /** @type {Slot[]} */
  slots = [];
  #rows = h("div", { class: "grid-rows", role: "rowgroup" });
  /** It scrolls sideways, and its inner size is the room for rows. */
  body = h("div", { class: "grid-body", tabindex: -1 }, this.#rows);
  /** The gutter is first. @type {SheetColumn[]} */
  #columns;
  #resized;

  /**
   * @param {HTMLElement} element
   * @param {Heading[]} headings The gutter's first.
   * @param {(column: number, width: number) => void} resized Called when the user has changed a column's width.
   */
  constructor(element, headings, resized) {
    /** How many columns stay put, after the gutter. */
    this.frozen = headings.findLastIndex((heading) => heading.frozen);
    this.#resized = resized;
    this.#columns = headings.map(({ title, width }, index) => ({
      width: Math.max(LEAST_WIDTH, width),
      elements: [h("div", { class: this.#classes("grid-column", index), role: "columnheader" }, title)],
      handle: index > 0 ? this.#makeHandle(index) : undefined,
    }));

    const headers = this.#columns.flatMap(({ elements, handle }) => [elements[0], handle]);
    const head = h("div", { class: "grid-head", role: "rowgroup" }, h("div", { role: "row" }, headers));
    element.append(head, this.body);
    this.#layOut();

    // The headings have no scrollbar of their own: they follow the rows, and pass the wheel on to them.
    this.body.addEventListener("scroll", () => {
      head.scrollLeft = this.body.scrollLeft;
    });
    head.addEventListener("wheel", (event) => this.body.scrollBy(event.deltaX, 0), { passive: true });
  }

  /** The offset of each column's right side, the gutter's first. */
  get edges() {
    const edges = [];
    let edge = 0;
    for (const { width } of this.#columns) {
      edge += width;
      edges.push(edge);
    }
    return edges;
  }

  /** For each column, whether it is in sight or nearly. */
  columnsInSight() {
    const { edges } = this;
    const from = this.body.scrollLeft - AHEAD;
    const to = this.body.scrollLeft + this.body.clientWidth + AHEAD;
    return edges.slice(1).map((right, column) => column < this.frozen || (right > from && edges[column] < to));
  }

  /** Makes a column at least this wide. @param {number} number -1 is the gutter. @param {number} width */
  widen(number, width) {
    if (this.#columns[number + 1].width < width) this.#setWidth(number + 1, width);
  }

  /** Makes enough slots to fill the body, with one cut at each end. */
  addSlots() {
    const count = Math.ceil(this.body.clientHeight / ROW_HEIGHT) + 1;
    if (count <= this.slots.length) return;
    while (this.slots.length < count) this.#addSlot();
    this.#layOut();
  }

  #addSlot() {
    const all = this.#columns.map((column, index) => {
      const cell = h("div", { class: this.#classes("grid-cell", index), role: "gridcell" });
      column.elements.push(cell);
      return cell;
    });
    const [gutter, ...cells] = all;
    gutter.classList.add("gutter");
    const element = h("div", { class: "grid-row", role: "row" }, all);
    this.#rows.append(element);
    this.slots.push({ element, gutter, cells });
  }

  /** @param {string} kind @param {number} index Counts the gutter, as in all the methods below. */
  #classes(kind, index) {
    if (index > this.frozen) return kind;
    return index === this.frozen ? `${kind} frozen last-frozen` : `${kind} frozen`;
  }

  /** Gives each element its column's width, and each frozen one the place where it sticks. */
  #layOut() {
    let left = 0;
    this.#columns.forEach(({ width, elements, handle }, index) => {
      const frozen = index <= this.frozen;
      for (const { style } of elements) {
        style.width = `${width}px`;
        if (frozen) style.left = `${left}px`;
      }
      left += width;
      if (frozen) handle?.style.setProperty("--edge", `${left}px`);
    });
  }

  /** @param {number} index @param {number} width */
  #setWidth(index, width) {
    this.#columns[index].width = Math.max(LEAST_WIDTH, Math.round(width));
    this.#layOut();
  }

  /** The width that shows all of a column's heading, and of the cells that are drawn. @param {number} index */
  #fittingWidth(index) {
    const { elements } = this.#columns[index];
    for (const { style } of elements) style.width = "max-content";
    const widest = Math.max(...elements.map((element) => element.offsetWidth));
    this.#layOut();
    return widest + 1; // offsetWidth may have been rounded down
  }

  /** Dragging it resizes the column, and a double click fits the column to its contents. @param {number} index */
  #makeHandle(index) {
    const handle = h("div", { class: this.#classes("grid-handle", index) });
    let startX = 0;
    let startWidth = 0;
    const begin = (/** @type {MouseEvent} */ event) => {
      startX = event.clientX;
      startWidth = this.#columns[index].width;
    };
    const finish = () => {
      const { width } = this.#columns[index];
      if (width !== startWidth) this.#resized(index - 1, width);
    };

    handle.addEventListener("pointerdown", (event) => {
      begin(event);
      handle.setPointerCapture(event.pointerId);
    });
    handle.addEventListener("pointermove", (event) => {
      if (handle.hasPointerCapture(event.pointerId)) this.#setWidth(index, startWidth + event.clientX - startX);
    });
    handle.addEventListener("lostpointercapture", finish);
    handle.addEventListener("dblclick", (event) => {
      begin(event);
      this.#setWidth(index, this.#fittingWidth(index));
      finish();
    });
    // The grid takes a click for the end of a run of edits, which resizing is not.
    handle.addEventListener("click", (event) => event.stopPropagation());
    return handle;
  }
}
