// Keeping some rows where the user sees them, while the others take a new order.

/** The longest increasing subsequence. @param {number[]} numbers */
function longestIncreasing(numbers) {
  /** For each length, the subsequence of that length with the least end. @type {{end: number, before?: any}[]} */
  const rises = [];
  for (const end of numbers) {
    const length = rises.findLastIndex((rise) => rise.end < end) + 1;
    rises[length] = { end, before: rises[length - 1] };
  }
  const result = [];
  for (let rise = rises.at(-1); rise; rise = rise.before) result.push(rise.end);
  return result.reverse();
}

/**
 * A row that stays goes just ahead of the next one that has not moved, since that is where Enter is to lead.
 * @template {{id: string}} T
 * @param {T[]} shown The rows as they are on the page.
 * @param {T[]} fresh The rows as the server has them now.
 * @param {Set<string>} staying Those of `shown` that keep their place among their neighbours.
 * @param {number} shift How many rows further down `fresh` starts than `shown`.
 * @returns {(T & {kept?: boolean})[]} `kept` marks the fewest rows that explain the difference from `fresh`.
 */
export function arrange(shown, fresh, staying, shift) {
  if (!staying.size) return fresh;
  const ranks = new Map(shown.map(({ id }, rank) => [id, rank]));
  const freshById = new Map(fresh.map((row) => [row.id, row]));
  const rows = fresh.filter(({ id }) => !staying.has(id));
  const unmoved = longestIncreasing(rows.flatMap(({ id }) => ranks.get(id) ?? []));
  const placeOf = (/** @type {number} */ rank) => rows.findIndex(({ id }) => id === shown[rank].id);

  let previous = unmoved.at(-1) ?? -1;
  shown.forEach((old, rank) => {
    if (!staying.has(old.id)) return;
    const next = unmoved.find((other) => other > rank);
    let place = Math.max(0, rank - shift);
    if (next !== undefined) place = placeOf(next);
    else if (previous >= 0) place = placeOf(previous) + 1;
    rows.splice(place, 0, freshById.get(old.id) ?? old);
    previous = Math.max(previous, rank);
  });

  const places = new Map(fresh.map(({ id }, place) => [id, place]));
  const inPlace = new Set(longestIncreasing(rows.flatMap(({ id }) => places.get(id) ?? [])));
  return rows.map((row) => ({ ...row, kept: !inPlace.has(places.get(row.id) ?? -1) }));
}
