// One statement's result, in a grid.
/** @import {Column, Result} from "../types.js" */
import { enableCopy } from "../grid/copy.js";
import { Grid } from "../grid/grid.js";
import { steer } from "../grid/steering.js";
import { fittingWidths } from "../grid/widths.js";
import { h } from "../ui/dom.js";

/** @param {HTMLElement} parent @param {Result} result @param {AbortSignal} lifetime */
export function showResult(parent, result, lifetime) {
  const rows = result.rows.map((values, index) => ({ id: String(index), values, asked: 0 }));
  const sample = rows.slice(0, 200);
  /** @type {Column[]} */
  const columns = result.columns.map((title, index) => ({
    path: title,
    title,
    field: { name: title, type: "any" },
    editable: false,
    read: (row) => row.values[index],
  }));
  const widths = fittingWidths(columns, sample, parent.clientWidth - 80);
  const headings = columns.map(({ title, read }, index) => ({
    title: h(
      "div",
      { class: sample.some((row) => typeof read(row) === "number") ? "heading number" : "heading", title },
      h("div", {}, h("b", {}, title)),
    ),
    width: widths[index],
  }));
  const grid = new Grid(parent, {
    label: "Result",
    columns,
    headings,
    lifetime,
    source: {
      total: rows.length,
      at: (index) => rows[index],
      show() {},
      indexOf: Number,
      idsBetween: async (first, last) => rows.slice(first.row, last.row + 1).map((row) => row.id),
      read: async (ids) => ids.map((id) => rows[Number(id)]),
    },
  });
  steer(grid);
  enableCopy(grid);
  return grid;
}
