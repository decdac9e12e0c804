import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  CODES,
  EXTRA,
  KIND,
  NAME,
  NOTE,
  openShop,
  PRICE,
  RARITY,
  shows,
  SIZE_X,
  SOLD,
  STOCK,
  TRAITS,
  until,
} from "./browser.mjs";
import { ARROW } from "./shop.mjs";

test("typing edits cell after cell, into the file, and undo and redo take the steps", async (t) => {
  const { server, tab } = await openShop(t);
  const prices = async () => (await server.sql("SELECT price FROM items ORDER BY name")).flat();
  await tab.type(0, PRICE, "3\n81\n36");
  await until(prices, [3, 81, 36]);
  assert.match(readFileSync(server.file, "utf8"), /"name": "bow", "price": 81/);

  await tab.press("Control+z");
  await shows(tab.toast, "Undid: Set price of cloak");
  await until(() => tab.column(PRICE), ["3", "81", "35"]);
  await tab.press("Control+Shift+z");
  await until(prices, [3, 81, 36]);

  await tab.button("History").click();
  await shows(tab.panel.locator("li span"), "Set price of cloak|Set price of bow|Set price of arrow|The start");
  await tab.panel.getByText("The start").click();
  await until(() => tab.column(PRICE), ["2", "80", "35"]);
  await shows(tab.panel.locator("[aria-current=true] span"), "The start");
  await tab.panel.getByText("Set price of bow").click();
  await until(prices, [3, 81, 35]);
});

test("each kind of field has its editor", async (t) => {
  const { server, tab } = await openShop(t);
  const saved = (column, expected) =>
    until(() => server.value(`SELECT ${column} FROM items WHERE name = 'arrow'`), expected);

  await tab.cell(0, SOLD).getByRole("checkbox").click();
  await saved("sold", 1);
  await tab.press("Space");
  await saved("sold", 0);

  await tab.doubleClick(tab.cell(0, RARITY));
  await shows(tab.editor.locator("[role=option] span"), "common|rare|epic");
  await tab.editor.getByText("epic").click();
  await saved("rarity", "epic");

  await tab.type(0, KIND, "too");
  await saved("kind", "tool");
  await shows(tab.cell(0, KIND), "tool");

  await tab.type(0, NOTE, "one", "Shift+Enter");
  await tab.page.keyboard.type("two\n");
  await saved("note", "one\ntwo");
  await tab.doubleClick(tab.cell(0, NOTE));
  await tab.button("Set null").click();
  await saved("note", null);

  await tab.type(0, STOCK, "9007199254740993");
  await saved("stock", "9007199254740993");
  await tab.select(0, STOCK);
  await tab.press("Delete");
  await saved("stock", null);

  await tab.doubleClick(tab.cell(0, TRAITS));
  await tab.press("Space", "ArrowDown", "Space", "Enter");
  await shows(tab.cell(0, TRAITS).locator(".tag"), "heavy|sharp");

  await tab.type(0, TRAITS, "sharp");
  await shows(tab.cell(0, TRAITS).locator(".tag"), "sharp");

  await tab.type(0, EXTRA, '{"a": 1', null);
  await shows(tab.editor.getByRole("alert"), /^This is not JSON/);
  await tab.page.keyboard.type("}\n");
  await saved("extra", '{"a": 1}');

  await tab.type(0, CODES, "[1, 18446744073709551615]");
  await saved("codes", "[1,18446744073709551615]");
  await tab.type(0, SIZE_X, "0.1");
  await saved("size", '{"x":0.1,"y":0}');
});

test("a number is held to its range, and a drag of its slider is one step", async (t) => {
  const { server, tab } = await openShop(t);
  const price = () => server.value("SELECT price FROM items WHERE name = 'arrow'");
  await tab.type(0, PRICE, "1001", null);
  await shows(tab.editor.getByRole("alert"), "1001 is outside the range 0 to 1000");
  await tab.press("Escape", "Enter");
  for (const value of [500, 600, 700]) {
    await tab.editor.getByRole("slider").fill(String(value));
    await until(price, value);
  }
  await tab.press("Enter", "Control+z");
  await until(price, 2);
  assert.equal((await server.api("history")).history.steps, 1);
});

test("an editor that is opened and closed writes nothing", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(1, NOTE); // its returns would not survive a textarea
  await tab.press("Enter", "Enter", "Enter", "Enter"); // and the next is null
  await tab.doubleClick(tab.cell(2, KIND)); // a list would have its first item ready
  await tab.press("Enter");
  await tab.editor.waitFor({ state: "detached" });
  await tab.type(0, PRICE, "9", "Escape");
  await tab.type(0, PRICE, "4");
  await until(async () => (await server.api("history")).steps.map(({ label }) => label), ["Set price of arrow"]);
});

test("a refused edit says why, and keeps what was typed", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.type(0, NAME, "bow");
  await shows(tab.drafts.locator("p"), /^The name of arrow was not saved\..*(already|unique|same)/);
  await shows(tab.page.locator("main .unsaved"), "arrow");
  await tab.press("F8", "Enter");
  await until(() => tab.editor.getByRole("textbox").inputValue(), "bow");
  await tab.rattle("l\n");
  await shows(tab.drafts, "");
  await until(() => server.value(`SELECT name FROM items WHERE _id = '${ARROW}'`), "bowl");
});

test("a conflict shows the other value, and either can be kept", async (t) => {
  const { server, tab } = await openShop(t);
  const price = () => server.value("SELECT price FROM items WHERE name = 'arrow'");
  const collide = async (mine, theirs) => {
    await tab.type(0, PRICE, String(mine), null);
    await server.api("set", { table: "items", id: ARROW, values: { price: theirs } });
    await tab.press("Enter");
    await shows(tab.drafts, new RegExp(`changed to ${theirs} while`));
    assert.equal(await price(), theirs);
  };
  await collide(5, 6);
  await tab.button("Keep theirs").click();
  await shows(tab.cell(0, PRICE), "6");
  await collide(7, 8);
  await tab.button("Keep mine").click();
  await until(price, 7);
});

test("an open editor stays with its row when others move it", async (t) => {
  const { server, tab } = await openShop(t, "table=items&sort=price");
  await tab.type(0, NOTE, "mine", null);
  await server.api("set", { table: "items", id: ARROW, values: { price: 999 } });
  await shows(tab.cell(0, PRICE), "999");
  await tab.press("Control+Enter");
  await until(() => server.sql("SELECT name FROM items WHERE note = 'mine'"), [["arrow"]]);
  await tab.button("Refresh").click();
  await until(() => tab.column(NAME), ["cloak", "bow", "arrow"]);
  await shows(tab.cursor, "mine");
});

test("a resource is edited like any table", async (t) => {
  const { server, tab } = await openShop(t, "table=rules");
  await tab.type(0, 0, "0.25");
  await until(() => server.value("SELECT tax FROM rules"), 0.25);
});

test("a read-only inspector offers no edits", async (t) => {
  const { tab } = await openShop(t, "table=items", "--read-only");
  await tab.select(0, NOTE);
  await shows(tab.page.locator(".topbar .badge:visible"), "Read-only");
  assert.equal(await tab.button("Add row").or(tab.button("Delete rows")).count(), 0);
  await tab.press("Enter");
  assert.equal(await tab.editor.getByRole("textbox").isEditable(), false);
  await tab.press("Escape");
  await tab.paste("x");
  await shows(tab.toast, "This inspector is read-only");

  await tab.page.getByRole("link", { name: "SQL" }).click();
  await tab.page.getByRole("textbox", { name: "SQL" }).fill("DELETE FROM parts");
  await tab.button("Run").click();
  await shows(tab.page.locator("main .problem"), /read-only/);
  await tab.page.getByRole("link", { name: "room", exact: true }).click();
  await until(() => tab.page.getByRole("group", { name: "Tool" }).getByRole("button").count(), 1);
});
