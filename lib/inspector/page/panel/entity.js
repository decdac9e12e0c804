// One entity, live: its record and attributes, which can be edited here, and its links.
/** @import {Entity, Row, Table} from "../types.js" */
import { confirmDelete } from "../edit/delete.js";
import { stopAtEdge } from "../edit/edge.js";
import { edit } from "../edit/editor.js";
import { tellDone } from "../edit/undo.js";
import { fieldColumns } from "../model/columns.js";
import { draftsChanged, draftsOf } from "../model/drafts.js";
import { commit, unconfirmedChanged, valueOf, wrote } from "../model/edits.js";
import { about, nameOf } from "../model/names.js";
import { throttled } from "../model/pace.js";
import { hrefOf } from "../model/route.js";
import { changed, reshaped, shapeOf, store, tablesWhere } from "../model/store.js";
import { typeText } from "../model/values.js";
import { get, hasCode, isDisconnected, known, messageOf } from "../net/api.js";
import { once } from "../ui/clicks.js";
import { button, entityName, iconButton, notice, transientBadge } from "../ui/controls.js";
import { fill, h, refill, within } from "../ui/dom.js";
import { kindIcon } from "../ui/icons.js";
import { keymap, onTyping } from "../ui/keys.js";
import { among, choose } from "../ui/picker.js";
import { boxOf } from "../ui/popover.js";
import { attempt, copyText } from "../ui/toast.js";
import { holdKeys, refuseKeys } from "../ui/typeahead.js";
import { drawValue, explainValue } from "../ui/value.js";
import { graph } from "./graph.js";
import { EXAMPLES, linkSections } from "./links.js";

/** Focuses the next or the previous value in the panel. @param {HTMLElement} from @param {number} by */
function moveOn(from, by) {
  const values = [...(from.closest(".fields")?.querySelectorAll("dd") ?? [])];
  const next = by ? values[values.indexOf(from) + by] : undefined;
  if (!from.isConnected) refuseKeys("The panel changed while you were editing");
  next?.focus();
  return Boolean(next);
}

/**
 * @param {Table} table @param {string} id @param {() => Row} row
 * @returns {{element: HTMLElement, draw: () => void}}
 */
function fieldSection(table, id, row) {
  const columns = fieldColumns(table);
  const values = columns.map((column) => {
    /** @type {(typed?: string) => void} */
    const begin = (typed) =>
      edit({ table, row: row(), column }, value.getBoundingClientRect(), {
        typed,
        move: (down, right) => moveOn(value, down + right),
      });
    const open = () => begin();
    const value = h("dd", {
      tabindex: 0,
      class: column.editable && "editable",
      "aria-label": column.title,
      onclick: (event) => {
        if (!within(event, "a")) open();
      },
      onkeydown: keymap({ Enter: open, " ": open, F2: open }),
      onmouseover: () => explainValue(value),
    });
    value.addEventListener("keydown", (event) => stopAtEdge(event, { table, row: row(), column }, false), true);
    if (column.editable) value.addEventListener("keydown", onTyping(begin));
    return value;
  });
  const detach = async () => {
    const what = `${table.name} from ${nameOf(id)}`;
    tellDone(`Removed ${what}`, await commit(`Remove ${what}`, [{ op: "detach", table: table.name, id }]));
  };
  const element = h(
    "section",
    { "aria-label": table.name },
    h(
      "h3",
      {},
      kindIcon(table.kind),
      h("a", { href: hrefOf({ table: table.name, row: id }) }, table.name),
      table.transient && transientBadge(),
      table.kind === "attribute" &&
        table.writable &&
        iconButton(
          "close",
          `Remove ${table.name}`,
          once(() => attempt(detach)),
        ),
    ),
    h(
      "dl",
      {},
      columns.flatMap(({ title, field }, index) => [
        h("dt", { title: [title, typeText(field), field.description ?? ""].join("\n").trim() }, title),
        values[index],
      ]),
    ),
  );
  const draw = () =>
    columns.forEach((column, index) => {
      const cell = { table, row: row(), column };
      drawValue(values[index], column.field, valueOf(cell), id);
      values[index].classList.toggle("unsaved", draftsOf(cell).length > 0);
    });
  return { element, draw };
}

/** @param {string} id @param {Table[]} tables Those that it is in. */
function attachButton(id, tables) {
  const absent = tablesWhere((table) => table.kind === "attribute" && table.writable && !tables.includes(table));
  const attach = async (/** @type {DOMRect} */ anchor) => {
    const table = await choose(
      anchor,
      "Which attribute?",
      among(absent.map(({ name }) => ({ label: name, value: name }))),
    );
    if (table) await commit(`Add ${table} to ${nameOf(id)}`, [{ op: "attach", table, id }]);
  };
  return (
    absent.length > 0 &&
    button("Add attribute", (event) => attempt(() => attach(boxOf(event))), { icon: "plus", look: "quiet small add" })
  );
}

/** @param {string} id */
const title = (id) => [
  h("h2", {}, entityName(id)),
  !store.readOnly &&
    iconButton(
      "trash",
      "Delete entity",
      once(() => holdKeys((abandoned) => confirmDelete(about(id)?.table, [id], abandoned))),
    ),
  h("button", { class: "id code", title: "Copy the id", onclick: () => attempt(() => copyText(id, "the id")) }, id),
];

/**
 * What `parent` has stays until the entity has come, so that nothing flickers.
 * @param {HTMLElement} parent @param {string} id @param {AbortSignal} lifetime
 */
export function showEntity(parent, id, lifetime) {
  const [head, fields, picture, links] = ["title", "fields", "graph", "links"].map((look) => h("div", { class: look }));
  const element = h("div", { class: "entity" }, head, fields, picture, links);
  /** @type {Entity} */
  let entity;
  /** @type {ReturnType<typeof fieldSection>[]} */
  let sections = [];
  /** How many edges have been asked for, by direction and link. @type {Map<string, number>} */
  const opened = new Map();

  /** @type {import("./links.js").Expand} */
  const expand = (key, count) => {
    opened.set(key, count);
    read();
  };
  const draw = () => {
    if (entity.schema < known.schema) return; // its values may be of other fields, and it is being read again
    const tables = entity.rows.flatMap(({ table }) => store.tables.get(table) ?? []);
    const rowIn =
      (/** @type {Table} */ { name }) =>
      () => ({ id, asked: entity.asked, values: entity.rows.find(({ table }) => table === name)?.values ?? [] });
    refill(head, nameOf(id), () => title(id));
    refill(fields, tables.map(shapeOf), () => {
      sections = tables.map((table) => fieldSection(table, id, rowIn(table)));
      return [...sections.map((section) => section.element), attachButton(id, tables)];
    });
    for (const section of sections) section.draw();
    const neighbours = entity.links.flatMap(({ edges }) => edges.flatMap((edge) => [edge.id, ...(edge.joins ?? [])]));
    const state = [nameOf(id), entity.links, neighbours.map(about)];
    refill(picture, state, () => graph(entity));
    refill(links, state, () => linkSections(entity, expand));
    if (!element.isConnected) fill(parent, element);
  };
  const read = throttled(
    async () => {
      try {
        /** @type {Entity} */
        const answer = await get("entity", { id, limit: EXAMPLES }, lifetime);
        for (const group of answer.links) {
          const { link, direction } = group;
          const limit = opened.get(`${direction} ${link}`);
          if (limit) group.edges = (await get("edges", { id, link, direction, limit }, lifetime)).edges;
        }
        entity = answer;
        if (!lifetime.aborted) draw();
      } catch (error) {
        if (lifetime.aborted || (isDisconnected(error) && element.isConnected)) return;
        fill(
          parent,
          hasCode(error, "not_found")
            ? notice(`${nameOf(id)} has been deleted`)
            : notice("This entity cannot be shown", messageOf(error), button("Try again", read)),
        );
      }
    },
    0,
    lifetime,
  );
  changed.on(throttled(read, 120, lifetime), lifetime);
  reshaped.on(read, lifetime);
  wrote.on(read, lifetime);
  for (const signal of [unconfirmedChanged, draftsChanged])
    signal.on(() => {
      if (element.isConnected) draw();
    }, lifetime);
  read();
}
