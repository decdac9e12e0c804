// Where the user is, kept in the address's fragment so that it can be bookmarked.
import { throttled } from "./pace.js";
import { Signal } from "./signal.js";

/**
 * @typedef {object} Route
 * @property {string} [view] "sql"
 * @property {string} [grid]
 * @property {string} [layer]
 * @property {string} [table]
 * @property {string} [row]
 * @property {string} [column] The path of a value in that row, for the cursor to start at.
 * @property {string} [search]
 * @property {string[]} [sort]
 * @property {string[]} [filter]
 */

/** @param {Record<string, unknown>} members An array repeats its name; an empty member is left out. */
export function queryOf(members) {
  const query = new URLSearchParams();
  for (const [name, given] of Object.entries(members))
    for (const value of [given].flat()) if ((value ?? "") !== "") query.append(name, String(value));
  return String(query).replaceAll("%3A", ":").replaceAll("%24", "$");
}

/** @returns {Route} */
function parse() {
  const query = new URLSearchParams(location.hash.slice(1));
  const one = (/** @type {string} */ name) => query.get(name) ?? undefined;
  return {
    view: one("view"),
    grid: one("grid"),
    layer: one("layer"),
    table: one("table"),
    sort: query.getAll("sort"),
    filter: query.getAll("filter"),
    search: one("search"),
    row: one("row"),
    column: one("column"),
  };
}

export let route = parse();
/** The user has gone somewhere else. @type {Signal} */
export const moved = new Signal();
let written = location.hash;

/** @param {Route} to */
export const hrefOf = (to) => `#${queryOf(to)}`;

// Browsers limit how often a page may write to the history, and a held arrow key would exceed that.
const write = throttled(() => {
  if (location.hash !== written) return; // a link has been followed, and its event is still to come
  history.replaceState(null, "", hrefOf(route));
  written = location.hash;
}, 120);

/** Notes a move within the present view, with no new entry in the history. @param {Route} change */
export function amendRoute(change) {
  route = { ...route, ...change };
  write();
}

function arrive() {
  route = parse();
  written = location.hash;
  moved.emit();
}

/** @param {Route} to */
export function go(to) {
  history.replaceState(null, "", hrefOf(route));
  history.pushState(null, "", hrefOf(to));
  arrive();
}

addEventListener("hashchange", arrive);
