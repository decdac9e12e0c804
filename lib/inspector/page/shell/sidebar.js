// The list of tables and grids.
/** @import {Table} from "../types.js" */
/** @import {Route} from "../model/route.js" */
import { creationCommands, newTable } from "../design/tables.js";
import { throttled } from "../model/pace.js";
import { recall, remember } from "../model/prefs.js";
import { hrefOf, moved, route } from "../model/route.js";
import { gridNames, reshaped, resized, store, tablesWhere } from "../model/store.js";
import { bytesText, counted, countText } from "../model/values.js";
import { button, iconButton } from "../ui/controls.js";
import { fill, h, setText, within } from "../ui/dom.js";
import { icon, kindIcon } from "../ui/icons.js";
import { keymap } from "../ui/keys.js";
import { openMenu } from "../ui/menu.js";
import { boxOf } from "../ui/popover.js";

/** @param {Table} table */
function groupOf({ kind, link }) {
  if (link) return link.holder ? "Library" : "Links";
  return { record: "Tables", attribute: "Attributes", resource: "Resources", event: "Events" }[kind] ?? "Library";
}

/** @param {Route} to */
const placeOf = ({ view, grid, table }) => hrefOf({ view, grid, table });

/** Long names differ at their ends, so they are not cut, but wrap between their words. @param {string} name */
const breakable = (name) => name.split(/(?<=[_.:/])/).flatMap((word) => [word, h("wbr")]);

export function buildSidebar() {
  /** @type {[HTMLElement, string][]} */
  let counts = [];
  const list = h("div", { class: "list" });
  const creators = h(
    "div",
    { class: "creators", hidden: true },
    button("New table", newTable, { icon: "plus" }),
    iconButton("more", "New link or layer", (event) => openMenu(boxOf(event), [creationCommands()])),
  );
  /** @param {Route} to @param {Element} mark @param {string} label @param {HTMLElement} [count] */
  const entry = (to, mark, label, count) =>
    h("a", { href: hrefOf(to), title: label }, mark, h("span", {}, breakable(label)), count);

  /** @param {string} title @param {HTMLElement[]} entries @param {boolean} needed */
  const group = (title, entries, needed) => {
    const details = h(
      "details",
      { open: needed || recall(`open:${title}`, title !== "Library") },
      h(
        "summary",
        { onclick: () => remember(`open:${title}`, !details.open) },
        title,
        h("small", {}, countText(entries.length)),
      ),
      entries,
    );
    return entries.length > 0 && details;
  };
  const showCounts = () => {
    for (const [element, name] of counts) {
      const table = store.tables.get(name);
      if (!table || element.dataset.size === `${table.count} ${table.memory.total}`) continue;
      element.dataset.size = `${table.count} ${table.memory.total}`;
      setText(element, countText(table.count));
      element.parentElement?.setAttribute(
        "title",
        `${name}\n${counted(table.count, "row")}, ${bytesText(table.memory.total)}`,
      );
    }
  };
  const showPlace = () => {
    for (const link of nav.querySelectorAll("a")) {
      const here = link.getAttribute("href") === placeOf(route);
      link.ariaCurrent = here ? "page" : null;
      if (here) link.scrollIntoView({ block: "nearest" });
    }
  };
  const rebuild = () => {
    const wanted = filter.value.trim().toLowerCase();
    const matches = (/** @type {string} */ name) => name.toLowerCase().includes(wanted);
    counts = [];
    creators.hidden = store.readOnly;
    const tables = (/** @type {string} */ title) =>
      tablesWhere((table) => groupOf(table) === title && matches(table.name)).map(({ name, kind, link }) => {
        const count = h("small");
        counts.push([count, name]);
        return entry({ table: name }, kindIcon(kind), title === "Links" && link ? link.link : name, count);
      });
    const grids = gridNames()
      .filter(matches)
      .map((grid) => entry({ grid }, icon("layer"), grid));
    const groups = ["Grids", "Tables", "Attributes", "Resources", "Events", "Links", "Library"].map((title) =>
      group(title, title === "Grids" ? grids : tables(title), wanted !== ""),
    );
    fill(list, groups.some(Boolean) ? groups : h("p", {}, "No table matches"));
    showCounts();
    showPlace();
  };
  const move = (/** @type {number} */ by) => () => {
    const stops = [filter, ...list.querySelectorAll("summary, [open] a")];
    /** @type {HTMLElement | undefined} */ (
      stops[stops.findIndex((stop) => stop === document.activeElement) + by]
    )?.focus();
  };
  const filter = h("input", {
    type: "search",
    placeholder: "Filter tables",
    "aria-label": "Filter tables",
    oninput: rebuild,
    onkeydown: keymap({ Enter: () => list.querySelector("a")?.click() }),
  });
  const nav = h(
    "nav",
    {
      "aria-label": "Tables",
      onkeydown: keymap({ ArrowDown: move(1), ArrowUp: move(-1) }),
      onclick: (event) => {
        if (within(event, "a")) document.body.classList.remove("drawer");
      },
    },
    entry({}, icon("overview"), "Overview"),
    entry({ view: "sql" }, icon("sql"), "SQL"),
    filter,
    list,
    creators,
  );
  reshaped.on(rebuild);
  resized.on(throttled(showCounts, 250));
  moved.on(showPlace);
  return nav;
}
