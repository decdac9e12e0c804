// The names of entities, gathered from every answer.
/** @import {Name} from "../types.js" */

// The names are in two maps. When the newer is full the older is dropped, and a name that is used moves to the newer.
const GENERATION = 200_000;
/** @type {Map<string, Name>} */
let newer = new Map();
/** @type {Map<string, Name>} */
let older = new Map();

/** @param {string} id @param {Name} name */
function keep(id, name) {
  if (newer.size >= GENERATION) {
    older = newer;
    newer = new Map();
  }
  newer.set(id, name);
}

/** @param {Record<string, Name> | undefined} names */
export function learnNames(names) {
  for (const [id, name] of Object.entries(names ?? {})) keep(id, name);
}

/** @param {string} id @returns {Name | undefined} */
export function about(id) {
  const name = newer.get(id) ?? older.get(id);
  if (name && !newer.has(id)) keep(id, name);
  return name;
}

/** The end of an id, since ids that are made one after another may begin alike. @param {string} id */
export const shortId = (id) => `#${id.slice(-8)}`;

/** Whether it is a placeholder for a row that is absent. @param {string} id */
export const isMissing = (id) => about(id)?.missing_from !== undefined;

/** Its name, and where that is just a number, what it refers to. @param {string} id @returns {[string, string]} */
export function namePartsOf(id) {
  const { name, about: more } = about(id) ?? {};
  if (!name && isMissing(id)) return [id, ""]; // the whole id is all there is to find it by
  return [name ?? more ?? shortId(id), more && /^-?\d+$/.test(name ?? "") ? ` · ${more}` : ""];
}

/** @param {string} id */
export const nameOf = (id) => namePartsOf(id).join("");

/** The server's sentences cite entities by id. @param {string} text */
export const withNames = (text) =>
  text.replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, (id) => (about(id)?.name ? `“${nameOf(id)}”` : id));
