// Every table with its rows and memory.
/** @import {Table} from "../types.js" */
import { newTable } from "../design/tables.js";
import { throttled } from "../model/pace.js";
import { recall, remember } from "../model/prefs.js";
import { hrefOf } from "../model/route.js";
import { resized, store, tablesWhere } from "../model/store.js";
import { bytesText, countText } from "../model/values.js";
import { button, notice } from "../ui/controls.js";
import { fill, h, setText } from "../ui/dom.js";
import { icon, kindIcon } from "../ui/icons.js";

/** @param {Table} table */
const hasSystemName = (table) => table.name.startsWith("$");
/** The program's own tables come first. @param {Table} table */
const rankOf = (table) => (hasSystemName(table) ? 1 : 0);

/** @type {Record<string, (a: Table, b: Table) => number>} */
const ORDERS = {
  Table: (a, b) => rankOf(a) - rankOf(b),
  Kind: (a, b) => a.kind.localeCompare(b.kind),
  Rows: (a, b) => b.count - a.count,
  Memory: (a, b) => b.memory.total - a.memory.total,
};

/** @param {Table} table */
function line(table) {
  const [rows, memory, bar] = [h("td", { class: "number" }), h("td", { class: "number" }), h("div", { class: "bar" })];
  const element = h(
    "tr",
    {},
    h("td", {}, h("a", { href: hrefOf({ table: table.name }) }, kindIcon(table.kind), h("span", {}, table.name))),
    h("td", {}, table.kind),
    rows,
    memory,
    h("td", {}, bar),
  );
  const update = (/** @type {number} */ largest) => {
    const { total, ...parts } = table.memory;
    setText(rows, countText(table.count));
    setText(memory, bytesText(total));
    memory.title = Object.entries(parts)
      .map(([part, bytes]) => `${part}: ${bytesText(bytes)}`)
      .join("\n");
    bar.style.width = `${(100 * total) / largest}%`;
  };
  return { table, element, update };
}

/** What an empty database shows. */
function welcome() {
  if (store.readOnly)
    return notice("This database is empty", "The inspector is read-only, so tables cannot be made here.");
  const steps = [
    "Make a table for one kind of thing, such as items or monsters.",
    "Add its columns: text, numbers, enums, and references to other rows.",
    "Add rows, and type or paste their values.",
  ];
  const element = notice(
    "This database is empty",
    h(
      "ol",
      {},
      steps.map((step) => h("li", {}, step)),
    ),
    button("New table", newTable, { icon: "plus", look: "primary" }),
    h(
      "p",
      {},
      "If the data is in a spreadsheet already, ",
      h("code", { class: "code" }, "taula import"),
      " makes tables from CSV or JSON files.",
    ),
  );
  element.classList.add("welcome");
  return element;
}

/** @param {Table} table */
const isContent = (table) =>
  !hasSystemName(table) || table.layer !== undefined || (table.link && !table.link.link.startsWith("$"));

/** @param {HTMLElement} element @param {AbortSignal} lifetime */
export function showOverview(element, lifetime) {
  const tables = tablesWhere(() => true);
  const toolbar = h("header", { class: "toolbar" }, h("h1", {}, icon("overview"), "Overview"));
  if (!tables.some(isContent)) {
    fill(element, toolbar, welcome());
    if (document.activeElement === document.body) element.querySelector("button")?.focus();
    return;
  }
  const lines = tables.map(line);
  const sum = (/** @type {(table: Table) => number} */ part) => tables.reduce((total, table) => total + part(table), 0);
  const figures = Object.entries({
    tables: () => countText(tables.filter((table) => !hasSystemName(table)).length),
    entities: () => countText(store.tables.get("$entities")?.count ?? 0),
    "links and references": () => countText(sum((table) => (table.link ? table.count : 0))),
    "in memory, without text and lists": () => bytesText(sum((table) => table.memory.total)),
  }).map(([label, read]) => ({ label, read, value: h("b") }));
  const body = h("tbody");
  // Sorted on request only: rows that jump about in a running game could not be clicked.
  const sort = (/** @type {string} */ by) => {
    remember("overview", by);
    for (const head of heads) head.ariaSort = head.textContent === by ? "other" : null;
    fill(
      body,
      lines.toSorted((a, b) => (ORDERS[by] ?? ORDERS.Table)(a.table, b.table)).map((one) => one.element),
    );
  };
  const heads = Object.keys(ORDERS).map((title, index) =>
    h("th", { class: index > 1 && "number" }, h("button", { onclick: () => sort(title) }, title)),
  );
  const update = () => {
    const largest = tables.reduce((most, table) => Math.max(most, table.memory.total), 1);
    for (const { value, read } of figures) setText(value, read());
    for (const one of lines) one.update(largest);
  };
  fill(
    element,
    toolbar,
    h(
      "div",
      { class: "overview" },
      h(
        "div",
        { class: "figures" },
        figures.map(({ label, value }) => h("p", {}, value, label)),
      ),
      h("table", {}, h("thead", {}, h("tr", {}, heads, h("td"))), body),
    ),
  );
  sort(recall("overview", "Table"));
  update();
  resized.on(throttled(update, 500, lifetime), lifetime);
}
