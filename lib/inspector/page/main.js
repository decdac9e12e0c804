// Puts the page together, and shows the view that the address names.
import { showUnsaved } from "./edit/unsaved.js";
import { isReshaping, warned } from "./model/edits.js";
import { followRoute } from "./model/renames.js";
import { amendRoute, moved, route } from "./model/route.js";
import { gridNames, handleEvent, holdsEntities, reshaped, shapeOf, store, tablesWhere } from "./model/store.js";
import { connection, follow } from "./net/stream.js";
import { offerEntities, panel } from "./panel/panel.js";
import { buildConnection } from "./shell/connection.js";
import { takeCarriedDrafts } from "./shell/leaving.js";
import { showOverview } from "./shell/overview.js";
import { buildSidebar } from "./shell/sidebar.js";
import { splitter } from "./shell/splitter.js";
import { buildTopbar } from "./shell/topbar.js";
import { showConsole } from "./sql/console.js";
import { TableView } from "./table/view.js";
import { showTiles } from "./tiles/view.js";
import { loading, notice } from "./ui/controls.js";
import { fill, h } from "./ui/dom.js";
import { showError } from "./ui/toast.js";
import { abandonKeys, refuseKeys } from "./ui/typeahead.js";

const main = h("main", {}, loading("Connecting…"));
let lifetime = new AbortController();
let shown = "";
/** @type {TableView | undefined} */
let tableView;
/** As they were before the last change. @type {import("./types.js").Table[]} */
let knownTables = [];

/** The schemas that the view is built from, as text. A change to other tables need not rebuild it. */
function viewSchemas() {
  if (route.view === "sql") return "";
  const { table, grid } = route;
  return tablesWhere((one) => (table ? one.name === table : !grid || one.grid === grid))
    .map(shapeOf)
    .join();
}

function setTitle() {
  const { view, grid, table } = route;
  document.title = `${table ?? grid ?? (view === "sql" ? "SQL" : "Overview")} · ${store.title ?? "Taula"}`;
}

function show() {
  if (!store.loaded) return;
  const { view, grid, table: name } = route;
  const table = name === undefined ? undefined : store.tables.get(name);
  lifetime.abort();
  lifetime = new AbortController();
  shown = viewSchemas();
  setTitle();
  fill(main);
  offerEntities(Boolean(table && (holdsEntities(table) || table.link)));
  tableView = undefined;
  if (table) tableView = new TableView(main, table, lifetime.signal);
  else if (grid && gridNames().includes(grid)) showTiles(main, grid, lifetime.signal);
  else if (name || grid)
    fill(
      main,
      notice(`There is no ${name ? "table" : "grid"} “${name ?? grid}”`, h("a", { href: "#" }, "See all tables")),
    );
  else if (view === "sql") showConsole(main, lifetime.signal);
  else showOverview(main, lifetime.signal);
}

/** Follows a change of the tables. Unless the user has asked for it, keys that were meant for a cell are refused. */
function rebuild() {
  const before = knownTables;
  knownTables = [...store.tables.values()];
  if (main.querySelector(".toolbar") && viewSchemas() === shown) return;
  amendRoute(followRoute(route, tableView?.cursorCell()?.column.path, before, knownTables));
  if (document.activeElement?.matches("main [role=grid]") && !isReshaping()) {
    abandonKeys();
    refuseKeys("The table’s fields have changed");
  }
  show();
}

const { light, banner } = buildConnection();
const sidebar = buildSidebar();
document.body.prepend(
  buildTopbar(light),
  banner,
  h("div", { class: "workspace" }, sidebar, splitter(sidebar, "sidebar", 1), main, splitter(panel, "panel", -1), panel),
);
main.addEventListener("mousedown", () => document.body.classList.remove("drawer"));
connection.on(() => {
  if (!store.loaded) fill(main);
});
moved.on(show);
reshaped.on(takeCarriedDrafts);
reshaped.on(setTitle);
reshaped.on(rebuild);
showUnsaved();
warned.on((warning) => showError(warning));
follow(handleEvent);
