// What an entity uses and what uses it, by link.
/** @import {Edge, Edges, Entity} from "../types.js" */
import { tellDone } from "../edit/undo.js";
import { commit } from "../model/edits.js";
import { about, nameOf } from "../model/names.js";
import { hrefOf } from "../model/route.js";
import { store, tablesWhere } from "../model/store.js";
import { countText } from "../model/values.js";
import { once } from "../ui/clicks.js";
import { button, entityLink, entityRoute, hueOf, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { among, choose, entitiesOf } from "../ui/picker.js";
import { boxOf } from "../ui/popover.js";
import { attempt } from "../ui/toast.js";

export const EXAMPLES = 8;
const MORE = 100;

/** @typedef {(key: string, count: number) => unknown} Expand */

/** @param {string} op @param {string} link @param {string} direction @param {string} id @param {string} other */
async function change(op, link, direction, id, other) {
  const [from, to] = direction === "out" ? [id, other] : [other, id];
  const verb = op === "link" ? "Link" : "Unlink";
  const pair = `${nameOf(from)} and ${nameOf(to)}`;
  tellDone(`${verb}ed ${pair}`, await commit(`${verb} ${pair}`, [{ op, link, from, to }]));
}

/**
 * The entity that an edge is shown as. A nameless row that only joins this entity to one other stands for that one.
 * @param {Edge} edge
 */
export const neighbourOf = ({ id, joins }) => (joins?.length === 1 && !about(id)?.name ? joins[0] : id);

/** For a row that joins this entity to others: its number, if it has one, and their names. @param {Edge} edge */
export function joinedText({ id, joins = [] }, name = nameOf) {
  const number = /^-?\d+$/.exec(about(id)?.name ?? "")?.[0];
  return `${number ? `${number} · ` : ""}${joins.map((other) => name(other)).join(", ")}`;
}

/** @param {Edge} edge */
function edgeLink(edge) {
  if (!edge.joins || neighbourOf(edge) !== edge.id) return entityLink(neighbourOf(edge));
  return h("a", { href: hrefOf(entityRoute(edge.id)), title: joinedText(edge) }, joinedText(edge));
}

/**
 * Whether the entity uses these neighbours ("out"), or is used by them ("in"). Rows that join two entities refer to
 * both, and stand for an edge from the first to the second, as in an import.
 * @param {Edges} group
 */
export function sideOf({ link, holder, direction, edges }) {
  const references = store.tables.get(holder ?? "")?.fields.filter(({ type }) => type === "ref") ?? [];
  if (direction === "out" || references.length !== 2 || !edges.some((edge) => edge.joins)) return direction;
  const source = references.find(({ name }) => /^(source|from)/i.test(name)) ?? references[0];
  return link === `${holder}.${source.name}` ? "out" : "in";
}

/** A reference is called by its field, seen from the row that has it. @param {Edges} group */
export function linkTitle({ link, inverse_name, holder, direction }) {
  if (holder) return direction === "in" ? link : link.slice(holder.length + 1);
  return direction === "in" ? (inverse_name ?? link) : link;
}

/** The address of all the group's edges as a table, to sort and search. @param {string} id @param {Edges} group */
const tableOf = (id, { link, kind, holder, direction }) =>
  hrefOf(
    holder && direction === "in" && kind !== "many_to_many"
      ? { table: holder, filter: [`${link.slice(holder.length + 1)}:eq:${id}`] }
      : { table: `$link:${link}`, filter: [`${direction === "in" ? "to" : "from"}:eq:${id}`] },
  );

/** @param {string} id @param {Edges} group @param {Expand} expand */
function edgeList(id, group, expand) {
  const { link, direction, count, edges, holder } = group;
  const dot = h("i", { class: "dot" });
  dot.style.setProperty("--hue", String(hueOf(link)));
  const item = (/** @type {Edge} */ edge) =>
    h(
      "li",
      {},
      edgeLink(edge),
      !holder &&
        !store.readOnly &&
        iconButton(
          "close",
          `Unlink ${nameOf(edge.id)}`,
          once(() => attempt(() => change("unlink", link, direction, id, edge.id))),
        ),
    );
  if (count === 1 && direction === "out")
    return h(
      "div",
      { class: "edges single" },
      h("h4", {}, dot, h("span", { title: link }, linkTitle(group))),
      h("ul", {}, edges.map(item)),
    );
  const more =
    edges.length < Math.min(count, 1000) &&
    button(
      `${countText(count - edges.length)} more`,
      () => expand(`${direction} ${link}`, Math.min(1000, edges.length + MORE)),
      { look: "quiet small" },
    );
  return h(
    "div",
    { class: "edges" },
    h(
      "h4",
      {},
      dot,
      h("span", { title: link }, linkTitle(group)),
      h("a", { href: tableOf(id, group), title: "Show as a table" }, countText(count)),
    ),
    h("ul", {}, edges.map(item)),
    more,
  );
}

/** @param {string} id @param {string} direction */
function addButton(id, direction) {
  const links = tablesWhere(({ link }) => link && !link.holder).flatMap(({ link }) => link ?? []);
  const choices = links.map(({ link, inverse_name }) => ({
    label: direction === "in" ? (inverse_name ?? link) : link,
    value: link,
  }));
  const add = async (/** @type {DOMRect} */ anchor) => {
    const link = links.length === 1 ? links[0].link : await choose(anchor, "Which link?", among(choices));
    const other =
      link && (await choose(anchor, `${choices.find(({ value }) => value === link)?.label}: which row?`, entitiesOf()));
    if (link && other) await change("link", link, direction, id, other);
  };
  return (
    links.length > 0 &&
    !store.readOnly &&
    iconButton("plus", direction === "out" ? "Link to a row" : "Link from a row", (event) =>
      attempt(() => add(boxOf(event))),
    )
  );
}

/** @param {Entity} entity @param {Expand} expand */
export const linkSections = ({ id, links }, expand) =>
  [
    ["out", "Uses"],
    ["in", "Used by"],
  ].map(([direction, title]) => {
    const groups = links.filter((group) => sideOf(group) === direction);
    const total = groups.reduce((sum, { count }) => sum + count, 0);
    return h(
      "section",
      { "aria-label": title },
      h("h3", {}, title, h("small", {}, total ? countText(total) : "nothing"), addButton(id, direction)),
      groups.map((group) => edgeList(id, group, expand)),
    );
  });
