// The order that the user sees does not change under them, whoever deletes, edits or rewrites the file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { NAME, openShop, PRICE, shows, until, visit } from "./browser.mjs";
import { serve, TAULA } from "./server.mjs";
import { CLOAK, id, ledger, SMITH } from "./shop.mjs";

const [AMOUNT, NOTE] = [1, 2];

async function openLedger(t, count, view = "") {
  const server = await serve(t, ledger(count));
  const tab = await visit(t, `${server.address}&table=ledger${view}`);
  await shows(tab.cell(0, NAME), "entry 1");
  const stored = async (column) => (await server.sql(`SELECT ${column} FROM ledger ORDER BY _id`)).flat();
  const shown = async () => (await tab.column(NAME)).join(" ").replaceAll("entry ", "");
  const setAmount = (number, amount) => server.api("set", { table: "ledger", id: id(number), values: { amount } });
  const rewrite = (sql) => execFileSync(TAULA, ["sql", server.file, sql], { stdio: "ignore" });
  return { server, tab, stored, shown, setAmount, rewrite };
}

test("a delete closes the gap, a new row goes to the end, and a rewritten file keeps the order", async (t) => {
  const { server, tab, shown, rewrite } = await openLedger(t, 5);
  await server.api("delete", { id: id(2) });
  await until(shown, "1 3 4 5");
  await server.api("undo", {});
  await until(shown, "1 2 3 4 5");
  await tab.select(0, AMOUNT);
  for (const name of ["z", "a", "m"]) {
    await tab.press("Control+Enter"); // which goes to the key
    await tab.rattle(`${name}\n`);
  }
  await until(() => server.value("SELECT count(*) FROM ledger WHERE length(name) = 1"), 3);
  rewrite("INSERT INTO ledger (name) VALUES ('b'); DELETE FROM ledger WHERE amount = 3");
  await tab.select(0, AMOUNT);
  await until(shown, "1 2 4 5 z a m b");
  await tab.page.reload();
  await until(shown, "1 2 4 5 z a m b");
});

test("a run of typing keeps its rows while one ahead is deleted, and the file is rewritten", async (t) => {
  const { server, tab, stored, shown, rewrite } = await openLedger(t, 6);
  await tab.type(0, AMOUNT, "101");
  await server.api("delete", { id: id(3) });
  await shows(tab.page.locator(".deleted .gutter"), "3");
  await until(() => stored("amount"), [101, 2, 4, 5, 6]);
  rewrite(`INSERT INTO ledger (_id, name) VALUES ('${id(7)}', 'a')`);
  await until(shown, "1 2 3 4 5 6 a");
  await tab.rattle("102\n103\n104\n105\n");
  await until(() => stored("amount"), [101, 102, 104, 105, 6, 0]);
  await shows(tab.drafts.locator("p, pre"), /The row has been deleted\|103$/);
  await tab.button("Refresh").click();
  await until(shown, "1 2 4 5 6 a");
});

for (const count of [6, 200])
  test(`a run down ${count} sorted rows keeps them while others move, add and filter out some`, async (t) => {
    const { server, tab, stored, shown, setAmount } = await openLedger(t, count, "&sort=amount&filter=amount:gt:0");
    await tab.type(0, NOTE, "a");
    await setAmount(2, 999); // the cursor's
    await setAmount(3, 0);
    await server.api("create", { table: "ledger", id: id(900), values: { name: "late", amount: 4 } });
    await setAmount(6, 1);
    await until(async () => (await tab.column(AMOUNT)).join(" "), /1 999 0 4 5 1\b/);
    await tab.rattle("b\nc\nd\ne\nf\n");
    await until(async () => (await stored("note")).join(""), "abcdef");
    assert.deepEqual((await stored("note")).slice(0, 6), [..."abcdef"]);
    await tab.button("Refresh").click();
    await until(shown, /^1 6 4 late 5 /);
  });

test("typing on past the last row or column is refused, and turning back is not", async (t) => {
  const { tab, stored } = await openLedger(t, 3);
  await tab.select(1, AMOUNT);
  await tab.rattle("20\n30\n40\n");
  await shows(tab.typeahead, /^The cursor has reached the end, so this was not typed: 40 ↵/);
  await tab.select(0, AMOUNT);
  await tab.rattle("10\ta\tb\t");
  await shows(tab.typeahead, /was not typed: b ⇥/);
  await tab.select(1, AMOUNT);
  await tab.rattle("21\t\t2\n");
  await shows(tab.typeahead, /was not typed: ⇥ 2 ↵/);

  await tab.select(2, NAME);
  await tab.rattle("last\t31\n");
  await tab.press("Home");
  await tab.rattle("next\t");
  await shows(tab.typeahead, /was not typed: next ⇥/);
  await tab.press("Escape", "ArrowRight");
  await tab.rattle("32\n\tc\n");
  await tab.press("ArrowUp", "ArrowDown");
  await tab.rattle("d\n");
  await until(() => stored("name, amount, note"), ["entry 1", 10, "a", "entry 2", 21, null, "last", 32, "d"]);

  await tab.panel.getByLabel("note", { exact: true }).click();
  await tab.press("Control+a");
  await tab.rattle("e\tf\t");
  await shows(tab.typeahead, /was not typed: f ⇥/);
  assert.equal((await stored("note"))[2], "e");
});

test("the cursor stays with its row through a sort, however far that goes", async (t) => {
  const { server, tab } = await openLedger(t, 3000, "&sort=amount");
  await tab.select(4, NOTE);
  await tab.page.locator(".heading b", { hasText: "amount" }).click();
  await shows(tab.cell(0, NAME), "entry 3000");
  await tab.page.getByRole("grid").focus();
  await tab.rattle("mine\n");
  await until(() => server.sql("SELECT name FROM ledger WHERE note NOTNULL"), [["entry 5"]]);
  await shows(tab.cell(2995, NOTE), "mine");
});

test("a column that is pasted back asks once its first row has moved, gone, or been passed", async (t) => {
  const { server, tab, stored, shown, setAmount } = await openLedger(t, 5, "&sort=amount");
  const copyThree = async () => {
    await tab.select(0, NOTE);
    await tab.select(2, NOTE, ["Shift"]);
    await tab.copy();
  };
  const pasteOnTop = async (text, answer) => {
    await tab.select(0, NOTE);
    await tab.paste(text);
    await shows(tab.dialog.locator("h2"), "These are not the rows that you copied");
    await tab.button(answer, tab.dialog).click();
  };
  await copyThree();
  await setAmount(1, 9);
  await until(shown, "2 3 4 5 1");
  await pasteOnTop("x\ny\nz", "Cancel");
  await pasteOnTop("a\nb\nc", "Paste into the copied rows");
  await until(() => stored("note"), ["a", "b", "c", null, null]);

  await copyThree();
  await tab.select(4, NAME);
  await server.api("delete", { id: id(2) });
  await until(shown, "3 4 5 1");
  await pasteOnTop("d\ne\nf", "Paste into the copied rows");
  await shows(tab.toast, "Pasted 2 cells, into the rows that were copied, leaving out 1 deleted row");
  assert.deepEqual(await stored("note"), ["a", "e", "f", null]);

  await copyThree();
  await setAmount(1, 0);
  await until(shown, "1 3 4 5");
  await tab.select(0, NOTE);
  await tab.paste("g\nh"); // with a line less, no one can say which row each is for
  await shows(tab.dialog.getByRole("button"), "Cancel|Paste here");
  await tab.button("Paste here").click();
  await until(() => stored("note"), ["g", "h", "f", null]);
});

test("a block is pasted on other rows with no question while its own are in place, and asks after a sort", async (t) => {
  const { tab, stored } = await openLedger(t, 4);
  await tab.select(0, AMOUNT);
  await tab.select(2, AMOUNT, ["Shift"]);
  await tab.copy();
  await tab.select(1, NOTE);
  await tab.press("Control+v");
  await until(() => stored("note"), [null, "1", "2", "3"]);

  await tab.page.locator(".heading b", { hasText: "amount" }).click({ button: "right" });
  await tab.page.getByRole("menuitem", { name: "Sort descending" }).click();
  await shows(tab.cell(0, NAME), "entry 4");
  await tab.select(0, AMOUNT);
  await tab.paste("10\n20\n30");
  await tab.button("Paste into the copied rows").click();
  await until(() => stored("amount"), [10, 20, 30, 4]);
});

for (const slow of ["preview", "batch"])
  test(`quick deletes take one row after another, while each ${slow} is late`, async (t) => {
    const { tab, stored } = await openLedger(t, 6);
    await tab.select(1, AMOUNT);
    const release = await tab.delay(new RegExp(`${slow}$`));
    await tab.press("Control+Delete");
    if (slow === "batch") await tab.dialog.waitFor();
    await tab.press("Enter", "Control+Delete", "Enter", "Control+Delete", "Enter");
    await tab.rattle("50\n");
    await release();
    await until(() => stored("amount"), [1, 50, 6]);
    assert.equal(await tab.page.locator("dialog, .editor, .draft, .failed").count(), 0);
  });

test("so they do where nothing is asked, and an edge's place outlasts a rewritten file", async (t) => {
  const { server, tab } = await openShop(t, "table=cursed");
  for (const number of [1, 2, 3]) await server.api("attach", { table: "cursed", id: id(number), values: { power: 7 } });
  await shows(tab.cell(2, NAME), "cloak");
  await tab.select(0, 1);
  await tab.press("Control+Delete", "Enter", "Control+Delete", "Enter");
  await tab.rattle("8\n");
  await until(() => server.sql("SELECT _id, power FROM cursed"), [[CLOAK, 8]]);

  await tab.page.goto(`${server.origin}/#table=$link:sells`);
  await shows(tab.cell(0, 1), "bow");
  await server.api("link", { link: "sells", from: SMITH, to: id(1), before: id(2) });
  await until(() => tab.column(1), ["bow", "arrow"]);
  execFileSync(TAULA, ["sql", server.file, "UPDATE items SET name = 'dart' WHERE name = 'arrow'"], { stdio: "ignore" });
  await until(() => tab.column(1), ["bow", "dart"]);
});

test("a delete asks again if the row has been edited since the question", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(2, PRICE);
  await tab.press("Control+Delete");
  await tab.dialog.waitFor();
  await server.api("set", { table: "items", id: CLOAK, values: { price: 5 } });
  await tab.press("Enter");
  await shows(tab.dialog.locator(".problem"), /^The price of cloak has been changed meanwhile/);
  await tab.press("Enter");
  assert.equal(await server.value("SELECT count(*) FROM items"), 3);
  await tab.button("Delete", tab.dialog).click();
  await until(() => tab.column(NAME), ["arrow", "bow"]);
});
