// The heads of a table's columns, and which columns show.
/** @import {Column} from "../types.js" */
/** @import {TableView} from "./view.js" */
import { designCommands, isSheet } from "../design/columns.js";
import { recall, remember } from "../model/prefs.js";
import { isNumber, typeText } from "../model/values.js";
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { openMenu } from "../ui/menu.js";
import { boxOf, float } from "../ui/popover.js";
import { openFilter } from "./filters.js";

const FIRST_SHOWN = 60; // every column costs an element in each row

/** @param {TableView} view */
export function shownColumns({ table, columns }) {
  const hiddenByDefault = columns.filter(({ path }, index) => index >= FIRST_SHOWN || (path === "$id" && index > 0));
  const hidden = new Set(
    recall(
      `hidden:${table.name}`,
      hiddenByDefault.map(({ path }) => path),
    ),
  );
  const shown = columns.filter(({ path }) => !hidden.has(path));
  return shown.length ? shown : columns.slice(0, 1);
}

/** @param {TableView} view @param {Column} toggled */
function toggleColumn(view, toggled) {
  const shown = shownColumns(view);
  const willShow = (/** @type {Column} */ column) =>
    column === toggled ? !shown.includes(column) : shown.includes(column);
  const hidden = view.columns.filter((column) => !willShow(column));
  remember(
    `hidden:${view.table.name}`,
    hidden.map(({ path }) => path),
  );
  view.buildGrid();
}

/** @param {TableView} view @param {DOMRect} anchor */
export function chooseColumns(view, anchor) {
  const shown = shownColumns(view);
  // This leads to the columns that the cursor cannot: hidden ones, and those of an empty table.
  const change = (/** @type {Column} */ column) => {
    close();
    openMenu(anchor, [designCommands(view.table, column.whole)]);
  };
  const entry = (/** @type {Column} */ column) =>
    h(
      "div",
      {},
      h(
        "label",
        {},
        h("input", { type: "checkbox", checked: shown.includes(column), onchange: () => toggleColumn(view, column) }),
        h("span", {}, column.title),
        h("small", {}, typeText(column.field)),
      ),
      isSheet(view.table) && column.whole && iconButton("more", `Change ${column.title}`, () => change(column)),
    );
  const attributes = { class: "ticks column-list", role: "dialog", "aria-label": "Columns" };
  const close = float(h("div", attributes, view.columns.map(entry)), anchor);
}

/** @param {string[]} sort @param {Column} column */
const rankIn = (sort, { path }) => sort.findIndex((one) => [path, `${path}:asc`, `${path}:desc`].includes(one));

/** @param {string[]} sort @param {Column} column */
function directionIn(sort, column) {
  const rank = rankIn(sort, column);
  if (rank < 0) return "none";
  return sort[rank] === `${column.path}:desc` ? "descending" : "ascending";
}

/** Up, then down, then not at all. @param {TableView} view @param {Column} column @param {boolean} adding */
function cycleSort(view, column, adding) {
  const { sort } = view.rows.query;
  const rank = rankIn(sort, column);
  const next = { none: [`${column.path}:asc`], ascending: [`${column.path}:desc`], descending: [] }[
    directionIn(sort, column)
  ];
  view.refine({ sort: adding ? sort.toSpliced(rank < 0 ? sort.length : rank, 1, ...next) : next });
}

/** @param {TableView} view @param {Column} column @param {DOMRect} anchor */
export const columnCommands = (view, column, anchor) => [
  { label: "Sort ascending", run: () => view.refine({ sort: [`${column.path}:asc`] }) },
  { label: "Sort descending", run: () => view.refine({ sort: [`${column.path}:desc`] }) },
  view.rows.query.sort.length > 0 && { label: "Do not sort", run: () => view.refine({ sort: [] }) },
  { label: "Filter…", run: () => openFilter(view, anchor, column) },
  { label: "Hide column", run: () => toggleColumn(view, column) },
];

/** @param {TableView} view @param {Column} column */
export function heading(view, column) {
  const { field, title } = column;
  const menu = (/** @type {MouseEvent & {currentTarget: HTMLElement}} */ event) => {
    event.preventDefault();
    event.stopPropagation();
    openMenu(boxOf(event), [
      columnCommands(view, column, element.getBoundingClientRect()),
      designCommands(view.table, column.whole),
    ]);
  };
  const range = field.min !== undefined && `${field.min} to ${field.max}`;
  const facts = [typeText(field), field.key && "key", field.required && "required", range];
  const element = h(
    "div",
    {
      class: isNumber(field) ? "heading sortable number" : "heading sortable",
      title: [title, facts.filter(Boolean).join(", "), field.description].filter(Boolean).join("\n"),
      onclick: (event) => cycleSort(view, column, event.shiftKey),
      oncontextmenu: menu,
    },
    h("div", {}, field.key && icon("key"), h("b", {}, title), h("i")),
    h("small", {}, typeText(field)),
    h("button", { tabindex: -1, "aria-label": `Menu of ${title}`, onclick: menu }, icon("down")),
  );
  return element;
}

/** @param {HTMLElement} element @param {Column} column @param {string[]} sort */
export function markSort(element, column, sort) {
  const rank = rankIn(sort, column);
  const direction = directionIn(sort, column);
  const arrow = { none: "", ascending: "↑", descending: "↓" }[direction];
  element.querySelector("i")?.replaceChildren(arrow && sort.length > 1 ? `${arrow}${rank + 1}` : arrow);
  element.closest("[role=columnheader]")?.setAttribute("aria-sort", direction);
}
