// What surrounds a table's grid: its title and tools, its filters, its status, and what shows when it has no rows.
/** @import {Grid} from "../grid/grid.js" */
/** @import {TableView} from "./view.js" */
import { editColumn, explainFixed, isSheet, takesColumns } from "../design/columns.js";
import { tableCommands } from "../design/tables.js";
import { about } from "../model/names.js";
import { go, hrefOf } from "../model/route.js";
import { store } from "../model/store.js";
import { bytesText, counted, countText } from "../model/values.js";
import { isDisconnected, messageOf } from "../net/api.js";
import { once } from "../ui/clicks.js";
import { button, iconButton, loading, notice, transientBadge } from "../ui/controls.js";
import { h, refill, setText } from "../ui/dom.js";
import { kindIcon } from "../ui/icons.js";
import { keymap } from "../ui/keys.js";
import { openMenu } from "../ui/menu.js";
import { boxOf } from "../ui/popover.js";
import { attempt } from "../ui/toast.js";
import { holdKeys } from "../ui/typeahead.js";
import { abilities, addRow, deleteRows, duplicateRows } from "./actions.js";
import { filterChips, openFilter } from "./filters.js";
import { chooseColumns } from "./headings.js";

/** @param {TableView} view */
function searchBox(view) {
  let timer = 0;
  const apply = () => {
    clearTimeout(timer);
    if (box.value.trim() !== view.rows.query.search && !view.lifetime.aborted)
      view.refine({ search: box.value.trim() });
  };
  const leave = () => {
    apply();
    view.grid?.focus();
  };
  const box = h("input", {
    type: "search",
    class: "search",
    placeholder: "Search rows",
    "aria-label": "Search rows",
    value: view.rows.query.search,
    // Each text costs the server a pass over the table, so a large one waits for a longer pause.
    oninput: () => {
      clearTimeout(timer);
      timer = setTimeout(apply, view.table.count > 50_000 ? 400 : 120);
    },
    onkeydown: keymap({ Enter: leave, ArrowDown: leave, Escape: () => !box.value && leave() }),
  });
  return box;
}

/** @param {TableView} view */
function rowBox(view) {
  const jump = () => {
    const row = Number(box.value.replace(/[,\s]/g, "")) - 1;
    if (!view.grid || !Number.isInteger(row) || row < 0) return box.select();
    view.grid.select({ row, column: view.grid.selection.cursor.column });
    view.grid.reveal(view.grid.selection.cursor, true);
    view.grid.focus();
  };
  const box = h("input", {
    "aria-label": "Go to row",
    title: "Go to a row by its number",
    inputmode: "numeric",
    onfocus: () => box.select(),
    onkeydown: keymap({ Enter: jump, Escape: () => view.grid?.focus() }),
  });
  return box;
}

/** What shows in place of the rows, or null. @param {TableView} view */
function overlayContent(view) {
  const { rows, table } = view;
  const clear = view.isNarrowed() && button("Clear search and filters", () => view.refine({ filter: [], search: "" }));
  if (rows.error && !(isDisconnected(rows.error) && view.grid))
    return notice(
      "These rows cannot be shown",
      messageOf(rows.error),
      button("Try again", () => rows.reload()),
      button("Show the whole table", () => go({ table: table.name })),
    );
  if (!view.grid) return loading();
  if (rows.total) return null;
  if (clear) return notice("No rows match", clear);
  if (table.kind === "event") return notice("No events now", "An event lasts only until the program’s next flush.");
  const advice = takesColumns(table)
    ? "Add the columns that it needs. Then add a row, or paste some from a spreadsheet."
    : "Add a row, or paste some from a spreadsheet.";
  return notice("This table is empty", table.writable && table.kind === "record" && advice);
}

/** @param {import("../types.js").Row[]} held @param {string} [cursor] */
function keptText(held, cursor) {
  const count = held.filter((row) => row.kept).length;
  if (count === 1 && held.some((row) => row.deleted && row.id === cursor)) return "The cursor’s row has been deleted";
  return count ? `${counted(count, "row is", "rows are")} kept in place` : "";
}

/** @param {TableView} view */
function keptNote(view) {
  const text = keptText(view.rows.held, view.grid?.selection.cursor.id);
  const rearrange = () => {
    view.grid?.focus();
    holdKeys(() => view.rearrange());
  };
  return text !== "" && [text, button("Refresh", rearrange, { look: "quiet small" })];
}

/** @param {TableView} view @returns {() => void} Brings it up to date. */
export function buildFrame(view) {
  const { table, rows } = view;
  const can = abilities(table);
  const onGrid = (/** @type {(view: TableView, grid: Grid) => unknown} */ action) =>
    once(() => {
      if (view.grid) action(view, view.grid);
    });
  const design = tableCommands(table);
  const search = searchBox(view);
  const position = rowBox(view);
  const duplicate = iconButton("copy", "Duplicate rows", onGrid(duplicateRows), "Mod+d");
  const remove = iconButton("trash", "Delete rows", onGrid(deleteRows), "Mod+Delete");
  const chips = h("div", { class: "chips" });
  const overlay = h("div", { class: "overlay" });
  const [count, chosen, memory] = [h("span", { class: "count" }), h("span"), h("span", { class: "end" })];
  const kept = h("span", { class: "kept-note" });
  const area = h("div", { class: "area" }, view.body, overlay);
  const find = (/** @type {HTMLInputElement} */ box) => () =>
    !document.querySelector("dialog, .floating") && box.select();
  addEventListener("keydown", keymap({ "Mod+f": find(search), "Mod+g": find(position) }), { signal: view.lifetime });

  view.element.append(
    h(
      "header",
      { class: "toolbar" },
      h("h1", { title: table.name }, kindIcon(table.kind), h("span", {}, table.link?.link ?? table.name)),
      design.length > 0 && iconButton("more", "Change table", (event) => openMenu(boxOf(event), design)),
      table.kind !== "record" && h("span", { class: "badge" }, table.kind),
      table.transient && transientBadge(),
      isSheet(table) &&
        !takesColumns(table) &&
        h(
          "button",
          { class: "badge", title: "The program declared this table", onclick: () => explainFixed(table) },
          "fixed layout",
        ),
      table.grid && h("a", { href: hrefOf({ grid: table.grid, layer: table.layer }) }, "Show as tiles"),
      h(
        "div",
        { class: "tools" },
        search,
        button("Filter", (event) => openFilter(view, boxOf(event), view.cursorCell()?.column ?? view.columns[0]), {
          icon: "filter",
          look: "quiet",
        }),
        iconButton("columns", "Columns", (event) => chooseColumns(view, boxOf(event))),
        can.duplicate && duplicate,
        can.add && remove,
        takesColumns(table) && button("Add column", () => editColumn(table), { icon: "plus" }),
        can.add &&
          button(
            "Add row",
            once((event) => attempt(() => addRow(view, boxOf(event)))),
            { icon: "plus", chord: "Mod+Enter" },
          ),
      ),
    ),
    chips,
    area,
    h("footer", { class: "status" }, h("label", {}, "Row", position), count, chosen, kept, memory),
  );

  let searched = rows.query.search;
  return () => {
    const { query, total, matching, error } = rows;
    const { count: all, memory: bytes } = store.tables.get(table.name) ?? table;
    const { width = 1, height = 1, cursor = undefined } = view.grid?.selection ?? {};
    const hidden = view.columns.length - 1 - (view.grid?.columns.length ?? Infinity);
    if (query.search !== searched && search.value.trim() !== query.search) search.value = query.search;
    searched = query.search;
    if (document.activeElement !== position) position.value = total && cursor ? countText(cursor.row + 1) : "";
    duplicate.disabled = !total;
    remove.disabled = !total;
    area.ariaBusy = String(rows.unsettled && !error);
    setText(
      count,
      view.isNarrowed()
        ? `${countText(matching)} of ${counted(all, "row")}`
        : counted(view.grid ? matching : all, "row"),
    );
    setText(chosen, width * height > 1 ? `${countText(height)} × ${width} selected` : "");
    refill(kept, keptText(rows.held, cursor?.id), () => keptNote(view));
    setText(memory, `${hidden > 0 ? `${counted(hidden, "column")} hidden · ` : ""}${bytesText(bytes.total)}`);
    refill(
      chips,
      query.filter.map((filter) => [filter, about(filter.slice(-36))]),
      () => filterChips(view),
    );
    refill(overlay, [error && messageOf(error), !view.grid, !total, view.isNarrowed()], () => overlayContent(view));
  };
}
