// The rules that place kept rows and pasted lines. These need no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { arrange } from "../../../lib/inspector/page/table/arrange.js";
import { rowsByKey } from "../../../lib/inspector/page/table/match.js";

let seed = 1;
const roll = (sides) => Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * sides);
const rowsOf = (ids) => [...ids].map((id) => ({ id }));
const spelled = (rows) => rows.map(({ id, kept }) => (kept ? id.toUpperCase() : id)).join("");

test("a kept row stays between its neighbours, whatever else moves", () => {
  const place = (fresh, staying) => spelled(arrange(rowsOf("abcde"), rowsOf(fresh), new Set(staying), 0));
  assert.equal(place("abcde", "bc"), "abcde");
  assert.equal(place("abde", "c"), "abCde");
  assert.equal(place("abdec", "c"), "abCde");
  assert.equal(place("xyabde", "c"), "xyabCde");
  assert.equal(place("adeb", "c"), "aCdeb");
  assert.equal(place("abcxde", "c"), "abXcde");
  assert.equal(place("ebcda", "a"), "eAbcd");
  assert.equal(place("abcdex", "e"), "abcdex");
  assert.equal(place("vwxyz", "c"), "vwCxyz");
});

test("while only kept rows move or go, the order that is shown holds", () => {
  for (let round = 0; round < 500; round++) {
    const shown = rowsOf("abcdefghijkl".slice(0, 1 + roll(12)));
    const staying = new Set(shown.filter(() => roll(2)).map(({ id }) => id));
    const fresh = shown.filter(({ id }) => !staying.has(id));
    for (const id of staying) if (roll(3)) fresh.splice(roll(fresh.length + 1), 0, { id });
    assert.equal(spelled(arrange(shown, fresh, staying, 0)).toLowerCase(), spelled(shown));
  }
});

test("each line gets a row of its own, and the one with its key if there is one", () => {
  for (let round = 0; round < 500; round++) {
    const count = 1 + roll(8);
    const rowKeys = Array.from({ length: count }, (_, row) => (roll(5) ? `key ${row}` : undefined));
    const lineKeys = rowKeys.map(() => `key ${roll(count + 2)}`);
    const rows = rowsByKey(lineKeys, rowKeys);
    assert.deepEqual(rows.toSorted(), [...rowKeys.keys()]);
    for (const [row, key] of rowKeys.entries())
      if (lineKeys.includes(key)) assert.equal(lineKeys[rows.indexOf(row)], key);
  }
});
