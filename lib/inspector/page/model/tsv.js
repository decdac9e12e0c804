// Cells as spreadsheets put them on the clipboard.

const FORMULA = /^'*[=+\-@\t\r]/;
const NUMBER = /^-\d+(\.\d+)?(e[+-]?\d+)?$/;

/** An apostrophe keeps a spreadsheet from running a text, as in an export. @param {string} text */
export const guarded = (text, numeric = false) =>
  FORMULA.test(text) && !(numeric && NUMBER.test(text)) ? `'${text}` : text;

/** @param {string} text */
export const unguarded = (text) => (text.startsWith("'") && FORMULA.test(text) ? text.slice(1) : text);

/** @param {string[][]} rows */
export function formatTsv(rows) {
  const quoted = (/** @type {string} */ text) => (/[\t\r\n"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const text = rows.map((row) => row.map(quoted).join("\t")).join("\n");
  // A last line that is empty would be taken for the end of the one before.
  return text === "" || text.endsWith("\n") ? `${text}\n` : text;
}

/** @param {string} text @param {number} start @returns {number} Just past the cell, or 0 if it is not a quoted one. */
function quotedEnd(text, start) {
  if (text[start] !== '"') return 0;
  let at = text.indexOf('"', start + 1);
  while (at >= 0 && text[at + 1] === '"') at = text.indexOf('"', at + 2);
  return at >= 0 && "\t\r\n".includes(text.charAt(at + 1)) ? at + 1 : 0;
}

/** Quotes that do not enclose a whole cell are part of its text. @param {string} text @returns {string[][]} */
export function parseTsv(text) {
  /** @type {string[][]} */
  const rows = [[]];
  const separator = /\t|\r\n?|\n|$/g;
  let at = 0;
  while (true) {
    const closed = quotedEnd(text, at);
    separator.lastIndex = closed || at;
    const end = /** @type {RegExpExecArray} */ (separator.exec(text));
    rows[rows.length - 1].push(
      closed ? text.slice(at + 1, closed - 1).replaceAll('""', '"') : text.slice(at, end.index),
    );
    at = separator.lastIndex;
    if (end[0] === "\t") continue;
    if (at === text.length) return rows;
    rows.push([]);
  }
}
