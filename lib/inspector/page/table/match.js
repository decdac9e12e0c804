// Which column and which row each part of a pasted block is for.

/** @param {string} title */
const folded = (title) => title.trim().toLowerCase();

/**
 * Reads a block's first line as headings.
 * @template {{title: string}} Column
 * @param {string[]} line @param {Column[]} under The columns that the block would cover. @param {Column[]} all
 * @returns {Column[] | null} The column for each of its cells; null if it is not a line of headings.
 */
export function columnsByHeading(line, under, all) {
  const find = (/** @type {Column[]} */ columns, /** @type {string} */ text) =>
    columns.find(({ title }) => title === text) ?? columns.find(({ title }) => folded(title) === folded(text));
  const named = line.flatMap((text) => find(under, text) ?? []);
  if (new Set(named).size === line.length) return named;
  // Headings from elsewhere in the table are passed over too. A single one is too likely to be a value.
  return line.length > 1 && line.every((text) => find(all, text)) ? under : null;
}

/**
 * A line goes to the row that has its key, since that is the row which others refer to. The other lines keep their own
 * place if that is free, and else take the free places in order.
 * @param {string[]} lineKeys @param {(string | undefined)[]} rowKeys As many; undefined for a row still to be added.
 * @returns {number[]} The row for each line.
 */
export function rowsByKey(lineKeys, rowKeys) {
  const rowOfKey = new Map(rowKeys.map((key, row) => [key, row]));
  const free = new Set(rowKeys.keys());
  const claim = (/** @type {number | undefined} */ row) => (row !== undefined && free.delete(row) ? row : undefined);
  const unmoved = lineKeys.map((key, line) => (key === rowKeys[line] ? claim(line) : undefined));
  const matched = unmoved.map((row, line) => row ?? claim(rowOfKey.get(lineKeys[line])));
  const placed = matched.map((row, line) => row ?? claim(line));
  const rest = free.values();
  return placed.map((row) => row ?? /** @type {number} */ (rest.next().value));
}
