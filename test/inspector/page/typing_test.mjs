// A fast typist who does not look up, while a second tab edits the same rows.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { KIND, NAME, NOTE, openShop, openTwice, PRICE, RARITY, shows, until, visit } from "./browser.mjs";
import { serve } from "./server.mjs";
import { ARROW, id, ledger } from "./shop.mjs";

const valuesOf = async (server, column) => (await server.sql(`SELECT ${column} FROM items ORDER BY _id`)).flat();

test("typing on past a conflict fills the next cells, and leaves the question open", async (t) => {
  const { server, mine, theirs } = await openTwice(t);
  const prices = () => valuesOf(server, "price");
  await mine.type(0, PRICE, "11", null);
  await theirs.type(0, PRICE, "500");
  await until(prices, [500, 80, 35]);
  await mine.rattle("\n22\n");
  await shows(mine.drafts.locator("p, pre"), /changed to 500 while you were editing.\|11$/);
  await mine.rattle("33\t\t ");
  await mine.press("Escape");
  await until(prices, [500, 22, 33]);

  await theirs.type(0, PRICE, "600");
  await until(prices, [600, 22, 33]);
  await mine.button("Keep mine").click();
  await shows(mine.drafts.locator("p, pre"), /changed again, to 600.\|11$/);
  assert.deepEqual(await prices(), [600, 22, 33]);
  await mine.press("F8", "Enter");
  await until(prices, [11, 22, 33]);
  await shows(mine.drafts, "");
});

test("typing the value that a cell showed still meets another's edit of it", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.type(0, PRICE, "2", null);
  await server.api("set", { table: "items", id: ARROW, values: { price: 9 } });
  await tab.press("Enter");
  await shows(tab.drafts, /changed to 9 while/);
});

test("the value after a refused one goes to its own cell", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(0, NAME);
  await tab.rattle("bow\t7\t");
  await tab.select(1, PRICE);
  await tab.rattle("1001\n8\n");
  await tab.select(0, RARITY);
  await tab.rattle("mythic\tto\t");
  await until(
    () => server.sql("SELECT name, price, rarity, kind FROM items ORDER BY _id"),
    [
      ["arrow", 7, "common", "tool"],
      ["bow", 80, "rare", "weapon"],
      ["cloak", 8, "common", null],
    ],
  );
  await until(async () => (await tab.drafts.locator("pre").allTextContents()).sort(), ["1001", "bow", "mythic"]);

  await tab.type(1, PRICE, "100");
  await until(async () => (await tab.drafts.locator("pre").allTextContents()).sort(), ["bow", "mythic"]);
});

test("where the cursor cannot move on from a refused cell, typing is refused until Esc", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(2, NAME);
  await tab.rattle("bow\ncape\n");
  await shows(tab.typeahead, /^The name of cloak was not saved, so this was not typed: cape ↵/);
  assert.deepEqual(await valuesOf(server, "name"), ["arrow", "bow", "cloak"]);
  await tab.press("Escape");
  await tab.rattle("robe\n");
  await until(() => valuesOf(server, "name"), ["arrow", "bow", "robe"]);
});

test("keys wait for a list's matches, and Enter moves down from a list", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(0, KIND);
  const release = await tab.delay(/search\?/);
  await tab.rattle("tool\ntoo\nwex");
  await tab.press("Backspace", "a", "Tab");
  await tab.rattle("two words\n");
  await shows(tab.typeahead, /^Waiting to type: ↵ too ↵ wex/);
  await release();
  await until(() => valuesOf(server, "kind"), ["tool", "tool", "weapon"]);
  await until(async () => (await valuesOf(server, "note"))[2], "two words");
});

test("the cursor stays with a row that an edit takes out of the filter", async (t) => {
  const { server, tab } = await openShop(t, "table=items&filter=name:contains:o&filter=price:lt:90");
  await tab.type(0, PRICE, "95", "Tab");
  await shows(tab.page.locator(".status .count, .kept-note"), "2 of 3 rows|1 row is kept in placeRefresh");
  await tab.rattle("\tepic\nepic\n");
  await until(() => valuesOf(server, "rarity"), ["epic", "epic", "common"]);
  await tab.select(2, NAME);
  await until(() => tab.column(NAME), ["bow", "cloak"]);
  await shows(tab.cursor, "cloak");
});

test("typing down a sorted column meets each row once, while another tab moves and deletes others", async (t) => {
  const server = await serve(t, ledger(60));
  const mine = await visit(t, `${server.address}&table=ledger&sort=amount`);
  await shows(mine.cell(0, 0), "entry 1");
  const theirs = await mine.another(`${server.origin}/#table=ledger&row=${id(55)}`);
  await shows(theirs.cursor, "entry 55");
  const amounts = Array.from({ length: 24 }, (_, index) => (index % 2 ? 900 - index : 12 - index));
  const meddle = async () => {
    await theirs.rattle("\t-500\n-501\n-502\n");
    await server.api("delete", { id: id(40) });
  };
  await mine.select(0, 1);
  await Promise.all([mine.rattle(amounts.map((amount) => `${amount}\n`).join("")), meddle()]);
  const untouched = Array.from({ length: 15 }, (_, index) => 25 + index);
  const stored = async (where) => (await server.sql(`SELECT amount FROM ledger WHERE ${where} ORDER BY _id`)).flat();
  await until(() => stored(`_id < '${id(40)}'`), [...amounts, ...untouched]);
  await until(() => stored("amount <= -500"), [-500, -501, -502]);
});

for (const view of ["sort=amount", "sort=amount&filter=amount:lt:100"])
  test(`a run of several screenfuls meets each row once, with ${view}`, async (t) => {
    const server = await serve(t, ledger(99));
    const tab = await visit(t, `${server.address}&table=ledger&${view}`, { width: 900, height: 300 });
    // Some come to lie ahead of the cursor, and some at the end or outside the filter.
    const amounts = Array.from({ length: 45 }, (_, index) => index + (index % 2 ? 25 : 200));
    await tab.select(0, 1);
    await tab.rattle(amounts.map((amount) => `${amount}\n`).join(""));
    const untouched = Array.from({ length: 54 }, (_, index) => 46 + index);
    await until(
      async () => (await server.sql("SELECT amount FROM ledger ORDER BY _id")).flat(),
      [...amounts, ...untouched],
    );
  });

test("keys wait for a new or duplicated row", async (t) => {
  const { server, tab } = await openShop(t, "table=items&sort=name");
  await tab.select(1, NAME);
  const release = await tab.delay(/batch$/);
  await tab.press("Control+Enter");
  await tab.rattle("dart\t4\t");
  await tab.press("Home", "Control+d");
  await tab.paste("axe");
  await tab.rattle("\t5\n");
  await shows(tab.typeahead, /^Waiting to type: dart ⇥ 4/);
  await release();
  await until(
    async () => (await server.sql("SELECT name, price FROM items ORDER BY name")).join(" "),
    "arrow,2 axe,5 bow,80 cloak,35 dart,4",
  );
});

test("keys for a row that could not be added, or that a click has overtaken, are refused in plain sight", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(0, NAME);
  const release = await tab.delay(/batch$/);
  await tab.press("Control+Enter");
  await tab.rattle("axe");
  await tab.select(1, NAME);
  await shows(tab.toast.last(), /was not used: axe$/);
  await release();
  await until(() => tab.column(NAME), ["arrow", "bow", "cloak", "null"]);
  await shows(tab.cursor, "bow");

  rmSync(server.file);
  await tab.press("Control+Enter");
  await shows(tab.toast.last(), /no such file/);
  await tab.rattle("dart\n");
  await shows(tab.typeahead, /was not typed: dart ↵/);
  await shows(tab.drafts, "");
});

test("keys wait for the row that a jump, a search or the palette leads to", async (t) => {
  const server = await serve(t, ledger(3000));
  const tab = await visit(t, `${server.address}&table=ledger&sort=amount`);
  const noted = () => server.sql("SELECT name, note FROM ledger WHERE note NOTNULL ORDER BY _id");
  await tab.select(0, 0);
  const release = await tab.delay(/rows\?/);
  await tab.press("Control+End");
  await tab.rattle("last\t");
  await tab.press("Control+k");
  await tab.rattle("entry 1500\n\t\tjumped\t");
  await tab.press("Control+f");
  await tab.rattle("entry 2222\nfound\t");
  await release();
  await until(noted, [
    ["entry 1500", "jumped"],
    ["entry 2222", "found"],
    ["entry 3000", "last"],
  ]);
});

test("the cursor stays with its row when that is deleted, or scrolled far away and moved", async (t) => {
  const server = await serve(t, ledger(3000));
  const tab = await visit(t, `${server.address}&table=ledger&sort=amount`);
  await tab.select(1, 2);
  await server.api("delete", { id: id(2) });
  await shows(tab.page.locator(".kept-note"), /has been deleted/);
  await tab.rattle("lost\n");
  await shows(tab.drafts.locator("p, pre"), /The row has been deleted\|lost$/);

  await tab.page.locator(".scroller").evaluate((bar) => (bar.scrollTop = 28 * 2000));
  await shows(tab.cell(2001, 0), /^entry 200[23]$/);
  await server.api("set", { table: "ledger", id: id(3), values: { amount: 1000 } });
  await tab.rattle("mine\n");
  await until(() => server.sql("SELECT name, note FROM ledger WHERE note NOTNULL"), [["entry 3", "mine"]]);
});

test("a selection keeps its rows while another tab deletes and adds some", async (t) => {
  const server = await serve(t, ledger(8));
  const mine = await visit(t, `${server.address}&table=ledger`);
  await mine.select(1, 1);
  await mine.select(4, 1, ["Shift"]);
  const theirs = await mine.another(`${server.origin}/#table=ledger`);
  await theirs.select(2, 0);
  await theirs.press("Control+Delete");
  await theirs.button("Delete", theirs.dialog).click();
  await shows(mine.cell(2, 0), "entry 4");
  await shows(mine.page.locator(".status"), /3 × 1 selected/);
  assert.equal(await mine.copy(), "2\n4\n5");
  await mine.press("Delete");
  await until(async () => (await server.sql("SELECT amount FROM ledger ORDER BY _id")).flat(), [1, 0, 0, 0, 6, 7, 8]);
});

test("so does one that is larger than what the page holds", async (t) => {
  const server = await serve(t, ledger(3000));
  const tab = await visit(t, `${server.address}&table=ledger&sort=amount`);
  await tab.select(1, 1);
  await Promise.all([tab.page.waitForResponse(/ids\?/), tab.press("Control+Shift+ArrowDown")]);
  await server.api("delete", { id: id(1000) });
  await server.api("create", { table: "ledger", values: { name: "late", amount: 1500 } });
  await tab.press("Delete");
  await until(() => server.sql("SELECT name FROM ledger WHERE amount != 0 ORDER BY name"), [["entry 1"], ["late"]]);
});

test("typing does not confirm a delete", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(2, NOTE);
  await tab.press("Control+Backspace");
  await tab.dialog.waitFor();
  await tab.rattle(" a word\t\t\n\n");
  await tab.press("Escape");
  await tab.select(0, NOTE); // a row that others depend on
  await server.api("create", { table: "parts", values: { name: "tip", item: ARROW } });
  const release = await tab.delay(/preview$/);
  await tab.press("Control+Backspace", "Enter");
  await release();
  await tab.dialog.waitFor();
  await tab.press("Enter", "Escape");
  await tab.rattle("kept\n");
  await until(async () => (await valuesOf(server, "note"))[0], "kept");
  assert.equal(await server.value("SELECT count(*) FROM items"), 3);
});

test("a click elsewhere saves a name that is beyond doubt, and keeps any other", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.type(0, KIND, "TOOL", null);
  await tab.select(2, NAME);
  await tab.type(0, RARITY, "ep", null);
  await tab.select(2, NAME);
  await until(() => server.sql(`SELECT kind, rarity FROM items WHERE _id = '${ARROW}'`), [["tool", "epic"]]);
  await tab.type(1, KIND, "o", null);
  await tab.select(2, NAME);
  await shows(tab.drafts.locator("p, pre"), "The kind of bow was not saved. “o” has several matches|o");
});

test("going back or reloading with an editor open keeps its text, and asks", async (t) => {
  const { server, tab } = await openShop(t, "table=kinds");
  await tab.page.getByRole("navigation").getByRole("link", { name: "items" }).click();
  await shows(tab.cell(0, NAME), "arrow");
  await tab.type(0, PRICE, "7", null);
  await tab.page.goBack();
  await shows(tab.drafts.locator("pre"), "7");
  assert.equal(await tab.editor.count(), 0);

  await shows(tab.cell(0, NAME), "tool");
  await tab.type(0, NAME, "gadget", null);
  const asks = await tab.page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  assert(asks);
  await tab.page.reload();
  await shows(tab.drafts.locator("pre"), "7|gadget");
  await shows(tab.light, "Live");
  assert.equal((await server.api("history")).history.steps, 0);
  await tab.button("Save all").click();
  await until(() => server.sql("SELECT (SELECT min(name) FROM kinds), min(price) FROM items"), [["gadget", 7]]);
});

test("typing in the panel goes from field to field", async (t) => {
  const { server, tab } = await openShop(t);
  await shows(tab.panel.getByLabel("name", { exact: true }), "arrow");
  await tab.panel.getByLabel("name", { exact: true }).click();
  await tab.rattle("fire arrow\t12\ttrue\t");
  await until(() => server.sql(`SELECT name, price, sold FROM items WHERE _id = '${ARROW}'`), [["fire arrow", 12, 1]]);
});

test("an edit follows its column and table through another writer's rename", async (t) => {
  const { server, tab } = await openShop(t);
  const first = async (column) => (await server.sql(`SELECT ${column} FROM wares ORDER BY _id`))[0][0];
  await tab.type(0, PRICE, "11", null);
  await server.api("alter_field", { table: "items", path: "price", field: { name: "cost" } });
  await server.api("rename_table", { table: "items", name: "wares" });
  await shows(tab.page.locator("main h1"), "wares");
  await tab.press("Enter");
  await until(() => first("cost"), 11);
  await shows(tab.drafts, "");

  await tab.type(0, PRICE, "many");
  await shows(tab.drafts.locator("pre"), "many");
  await server.api("alter_field", { table: "wares", path: "cost", field: { name: "worth" } });
  await shows(tab.headings, /worth/);
  await tab.button("Edit again").click();
  await tab.editor.locator("input").first().fill("12");
  await tab.press("Enter");
  await until(() => first("worth"), 12);
  await shows(tab.drafts, "");
});
