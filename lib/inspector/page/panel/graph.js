// An entity among its neighbours: what uses it on the left, and what it uses on the right.
/** @import {Edge, Edges, Entity} from "../types.js" */
import { nameOf, namePartsOf } from "../model/names.js";
import { hrefOf } from "../model/route.js";
import { clipped, countText } from "../model/values.js";
import { entityRoute, hueOf } from "../ui/controls.js";
import { svg } from "../ui/dom.js";
import { joinedText, linkTitle, neighbourOf, sideOf } from "./links.js";

const WIDTH = 320;
const REACH = 46;
const STEP = 20;
const MOST = 7;

/** Takes from each link in turn, so that a large one does not hide the rest. @param {Edges[]} groups */
function sample(groups) {
  const all = groups.flatMap((group, number) =>
    group.edges.slice(0, MOST).map((edge, rank) => ({ edge, group, number, rank })),
  );
  const nodes = all
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST)
    .sort((a, b) => a.number - b.number);
  return { nodes, rest: groups.reduce((sum, { count }) => sum + count, 0) - nodes.length };
}

/** The name without the folders of a path. @param {string} id */
function brief(id) {
  const [name, more] = namePartsOf(id);
  return name.replace(/.*\/(?=.)/, "") + more;
}

/** @param {Edge} edge @param {(id: string) => string} name */
const edgeText = (edge, name) => (edge.joins ? joinedText(edge, name) : name(edge.id));

/** @param {ReturnType<typeof sample>} half @param {number} side -1 or 1. @param {number} length Of labels. */
function fan({ nodes, rest }, side, length) {
  const yOf = (/** @type {number} */ index) => (index - (nodes.length - (rest ? 0 : 1)) / 2) * STEP;
  const label = (/** @type {number} */ index, /** @type {string} */ text) =>
    svg("text", { x: side * (REACH + 8), y: yOf(index), "text-anchor": side < 0 ? "end" : "start" }, text);
  const drawn = nodes.map(({ edge, group }, index) => {
    const [x, y] = [side * REACH, yOf(index)];
    const node = svg(
      "a",
      { href: hrefOf(entityRoute(neighbourOf(edge))), tabindex: -1 },
      svg("title", {}, `${linkTitle(group)}: ${edgeText(edge, nameOf)}`),
      svg("path", { d: `M0 0C${x / 2} 0 ${x / 2} ${y} ${x} ${y}` }),
      svg("circle", { cx: x, cy: y, r: 3.5 }),
      label(index, clipped(edgeText(edge, brief), length)),
    );
    node.style.setProperty("--hue", String(hueOf(group.link)));
    return node;
  });
  return [...drawn, rest > 0 && label(nodes.length, `+ ${countText(rest)} more`)];
}

/** @param {Entity} entity */
export function graph({ id, links }) {
  if (!links.length) return null;
  const [users, used] = ["in", "out"].map((way) => sample(links.filter((group) => sideOf(group) === way)));
  const half = (Math.max(...[users, used].map(({ nodes, rest }) => nodes.length + Math.sign(rest))) * STEP) / 2 + 4;
  const caption = (/** @type {number} */ side, /** @type {string} */ text) =>
    svg(
      "text",
      { class: "caption", x: side * (REACH + 8), y: -half - 8, "text-anchor": side < 0 ? "end" : "start" },
      text,
    );
  // With neighbours on one side only, that side has all the room.
  let left = WIDTH / 2;
  if (!users.nodes.length) left = 40;
  else if (!used.nodes.length) left = WIDTH - 40;
  const length = left === WIDTH / 2 ? 16 : 34;
  return svg(
    "svg",
    { viewBox: `${-left} ${-half - 18} ${WIDTH} ${2 * half + 18}`, role: "group", "aria-label": "Neighbours" },
    users.nodes.length > 0 && caption(-1, "used by"),
    used.nodes.length > 0 && caption(1, "uses"),
    fan(users, -1, length),
    fan(used, 1, length),
    svg("circle", { class: "self", r: 7 }, svg("title", {}, nameOf(id))),
  );
}
