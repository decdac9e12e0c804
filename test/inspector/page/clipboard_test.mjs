import assert from "node:assert/strict";
import { test } from "node:test";
import { formatTsv, guarded, parseTsv, unguarded } from "../../../lib/inspector/page/model/tsv.js";
import { KIND, NAME, NOTE, openShop, openTwice, PRICE, shows, SOLD, STOCK, until, visit } from "./browser.mjs";
import { serve } from "./server.mjs";
import { ARROW, BOW, CLOAK, id, ledger } from "./shop.mjs";

test("any two cells come back from the clipboard's text as they were", () => {
  const texts = ["", "a", '"', '"a"', 'a"b', "\t", "\n", "a\r\nb", "'", "'a", "=1", "'=1", "''+1", "-", "@a", " "];
  for (const first of texts)
    for (const second of texts)
      for (const rows of [[[first, second]], [[first], [second]]]) {
        const text = formatTsv(rows.map((row) => row.map((cell) => guarded(cell))));
        assert(
          !parseTsv(text)
            .flat()
            .some((cell) => /^[=+\-@\t\r]/.test(cell)),
          text,
        );
        assert.deepEqual(
          parseTsv(text).map((row) => row.map(unguarded)),
          rows,
        );
      }
  assert.deepEqual(parseTsv('"a" b\t"open\r\nc\r\n'), [['"a" b', '"open'], ["c"]]);
});

test("copied text cannot run as a formula, and pasting takes the guard off", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(0, KIND);
  await tab.select(1, STOCK, ["Shift"]);
  const text = await tab.copy();
  assert.equal(text, 'weapon\t\'=1+1\t-5\nweapon\t"two\r\n""lines"""\t');
  await tab.select(1, KIND);
  await tab.paste(text);
  await until(
    () => server.sql("SELECT kind, note, stock FROM items WHERE name > 'arrow' ORDER BY name"),
    [
      ["weapon", "=1+1", -5],
      ["weapon", 'two\r\n"lines"', null],
    ],
  );
});

test("every kind of value reads back from its copy", async (t) => {
  const { server, tab } = await openShop(t);
  await server.sql(`UPDATE items SET traits = 3, extra = '[null]', codes = '[18446744073709551615]', sold = 1,
                    size = '{"x":"-inf","y":0.1}' WHERE name = 'arrow'`);
  await shows(tab.cell(0, 10), "-inf");
  await tab.select(0, PRICE);
  await tab.press("Shift+End");
  const text = await tab.copy();
  await tab.press("Control+ArrowDown");
  await tab.paste(text);
  await shows(tab.toast, /^Pasted/);
  const [arrow, , cloak] = await server.sql("SELECT * FROM items ORDER BY name");
  assert.deepEqual(cloak.slice(1), arrow.slice(1));
});

test("a paste fills the selection, adds rows past the end, and is all or nothing", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(0, PRICE);
  await tab.press("Control+Shift+ArrowDown");
  await tab.paste("7\r\n");
  await until(() => tab.column(PRICE), ["7", "7", "7"]);
  await shows(tab.toast, "Pasted 3 cells");

  await tab.select(2, NAME);
  await tab.paste("cape\t1\tTRUE\ndart\tcheap\tFALSE\n");
  await shows(tab.toast, /^Nothing was changed\. Row 4: .*price.*cheap/);
  assert.equal(await server.value("SELECT count(*) FROM items WHERE name = 'cape'"), 0);
  await tab.paste("name\tprice\tsold\ncape\t1\tTRUE\ndart\t3\tFALSE\n");
  await until(() => tab.column(NAME), ["arrow", "bow", "cape", "dart"]);
  await tab.button("Undo", tab.page.locator(".toasts")).click();
  await until(() => tab.column(NAME), ["arrow", "bow", "cloak"]);

  await tab.select(0, NOTE);
  await tab.paste("x\t".repeat(20));
  await shows(tab.toast.last(), "Nothing was pasted: the clipboard has 21 columns, and there is room for 7");
});

test("a paste over a change that has not been seen asks, and asks again after another", async (t) => {
  const { server, tab } = await openShop(t);
  const price = () => server.value("SELECT price FROM items WHERE name = 'arrow'");
  const setPrice = (value) => server.sql(`UPDATE items SET price = ${value} WHERE name = 'arrow'`);
  await tab.select(0, PRICE);
  const release = await tab.delay(/batch$/);
  await tab.paste("4");
  await until(() => tab.delayedRequests(), 1);
  await setPrice(3);
  await release();
  await shows(tab.dialog.locator("tbody td"), "2|3|4");
  await setPrice(5);
  await tab.button("Overwrite").click();
  await shows(tab.dialog.locator("h2, tbody td"), "1 cell has changed again|3|5|4");
  assert.equal(await price(), 5);
  await setPrice(6);
  await tab.button("Overwrite any value").click();
  await until(price, 4);
});

test("an empty table takes a paste", async (t) => {
  const { server, tab } = await openShop(t, "table=wishes");
  await shows(tab.page.locator("main .notice strong"), "This table is empty");
  await tab.page.getByRole("grid").focus();
  await tab.paste("pony\t1\nkite\t2");
  await until(
    () => server.sql("SELECT * FROM wishes ORDER BY count"),
    [
      ["pony", 1],
      ["kite", 2],
    ],
  );
});

test("headings are passed over, also above one column, and say where each column goes", async (t) => {
  const { server, tab } = await openShop(t);
  const stored = async (columns) => (await server.sql(`SELECT ${columns} FROM items ORDER BY _id`)).join(" ");
  await tab.select(0, PRICE);
  await tab.paste("Price\n3\n81\n36\n");
  await shows(tab.toast, "Pasted 3 cells, passing over the headings");
  assert.equal(await stored("price"), "3 81 36");

  await tab.press("Shift+F10");
  await tab.page.getByRole("menuitem", { name: "Copy with headings" }).click();
  await shows(tab.toast, "Copied 3 cells");
  await tab.select(0, STOCK);
  await tab.press("Control+v");
  await until(() => stored("stock"), "3 81 36");

  await tab.select(0, PRICE);
  await tab.paste("sold\tprice\ntrue\t4");
  await until(() => stored("price, sold"), "4,1 81,0 36,0");
});

test("a block that is pasted back asks about cells that another tab has changed since the copy", async (t) => {
  const { server, mine, theirs } = await openTwice(t);
  const prices = async () => (await server.sql("SELECT price FROM items ORDER BY _id")).flat();
  await mine.select(0, PRICE);
  await mine.select(2, SOLD, ["Shift"]);
  const text = await mine.copy();
  await theirs.type(1, PRICE, "500");
  await shows(mine.cell(1, PRICE), "500");
  await mine.paste(text.replace("35", "36")); // as if by way of a spreadsheet
  await shows(mine.dialog.locator("tbody :is(th, td)"), "price of bow|80|500|80");
  await mine.rattle("1\t\t\n 2\n");
  assert.deepEqual(await prices(), [2, 500, 35]);
  await mine.press("F8", "Tab", "Enter");
  await until(prices, [2, 500, 36]);

  await mine.paste(text);
  await shows(mine.dialog.locator("tbody th"), "price of bow");
  await mine.button("Overwrite").click();
  await until(prices, [2, 80, 35]);
});

test("a block that is pasted back goes to the rows that it came from", async (t) => {
  const server = await serve(t, ledger(6));
  const tab = await visit(t, `${server.address}&table=ledger`);
  await tab.select(0, 1);
  await tab.select(2, 1, ["Shift"]);
  await tab.copy();
  await server.api("delete", { id: id(2) });
  await shows(tab.cell(1, 0), "entry 3");
  await tab.select(0, 1);
  await tab.paste("10\n20\n30");
  await shows(tab.toast, "Pasted 2 cells, into the rows that were copied, leaving out 1 deleted row");
  assert.deepEqual((await server.sql("SELECT amount FROM ledger ORDER BY _id")).flat(), [10, 30, 4, 5, 6]);
});

test("null and empty text each paste as themselves", async (t) => {
  const { server, tab } = await openShop(t);
  const notes = async () => (await server.sql("SELECT note FROM items ORDER BY _id")).flat();
  await server.api("set", { table: "items", id: BOW, values: { note: "" } });
  await shows(tab.cell(1, NOTE), "");
  await tab.select(1, NOTE);
  await tab.select(2, NOTE, ["Shift"]);
  await tab.copy();
  await tab.select(0, NOTE);
  await tab.press("Control+v");
  await until(notes, ["", null, null]);
  await tab.type(0, NOTE, "text");
  await tab.select(0, KIND);
  await tab.paste("tool\t");
  await until(notes, [null, null, null]);
});

test("lines in another order go to the rows that have their keys, and bare keys can be exchanged", async (t) => {
  const { server, tab } = await openShop(t);
  const stored = () => server.sql("SELECT _id, name, price FROM items ORDER BY _id");
  await tab.select(0, NAME);
  await tab.paste("cloak\t1\narrow\t2\nlongbow\t3");
  await shows(tab.toast, "Pasted 3 cells, matching rows by key");
  assert.deepEqual(await stored(), [
    [ARROW, "arrow", 2],
    [BOW, "longbow", 3],
    [CLOAK, "cloak", 1],
  ]);
  await tab.select(0, NAME);
  await tab.paste("longbow\ncloak\narrow");
  await until(async () => (await stored()).map(([, name]) => name), ["longbow", "cloak", "arrow"]);
});

test("a cut copies, and clears as one step", async (t) => {
  const { server, tab } = await openShop(t);
  const stored = () => server.sql(`SELECT kind, note, stock FROM items WHERE _id != '${BOW}' ORDER BY _id`);
  await tab.select(0, KIND);
  await tab.select(0, STOCK, ["Shift"]);
  assert.equal(await tab.copy("Control+x"), "weapon\t'=1+1\t-5");
  await tab.press("ArrowDown", "ArrowDown", "Control+v");
  await until(stored, [
    [null, null, null],
    ["weapon", "=1+1", -5],
  ]);
  assert.equal((await server.api("history")).history.steps, 2);
});
