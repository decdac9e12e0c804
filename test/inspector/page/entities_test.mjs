import assert from "node:assert/strict";
import { test } from "node:test";
import { KIND, NAME, openShop, shows, until } from "./browser.mjs";
import { BOW, MARKUP, SMITH } from "./shop.mjs";

test("rows are added and duplicated, and the cursor goes to them", async (t) => {
  const { server, tab } = await openShop(t, "table=items&filter=price:gt:50");
  await tab.select(0, NAME);
  await tab.press("Control+d");
  await shows(tab.page.locator(".cursor"), "bow 2");
  await tab.button("Add row").click();
  await shows(tab.toast, /filters hid that row/);
  await shows(tab.page.locator(".chosen > :nth-child(3)"), "10");
  await tab.page.keyboard.type("dart\n");
  await until(
    () => server.sql("SELECT name, price FROM items WHERE name > 'bow' ORDER BY name"),
    [
      ["bow 2", 80],
      ["cloak", 35],
      ["dart", 10],
    ],
  );
});

test("a delete first shows what cascades and what is unlinked", async (t) => {
  const { server, tab } = await openShop(t);
  const parts = () => server.value("SELECT count(*) FROM parts");
  await tab.select(1, NAME);
  await tab.press("Control+Delete");
  await shows(tab.dialog.getByRole("region", { name: "Deletes 2 rows in all" }).getByRole("link"), "bow|string");
  await shows(tab.dialog.getByRole("region", { name: "Breaks 1 reference" }).getByRole("link"), "smith");
  await tab.press("Escape");
  assert.equal(await parts(), 1);

  await tab.button("Delete rows").click();
  await tab.dialog.waitFor();
  await server.sql("INSERT INTO parts VALUES ('grip', 'bow')");
  await tab.press("Enter");
  await shows(tab.dialog.getByRole("alert"), /has changed meanwhile/);
  assert.equal(await parts(), 2);
  await tab.button("Delete", tab.dialog).click();
  await until(async () => (await tab.column(NAME)).sort(), ["arrow", "cloak"]);
  assert.equal(await parts(), 0);
  await tab.button("Undo", tab.page.locator(".topbar")).click();
  await until(parts, 2);
});

test("a delete that is forbidden shows by what", async (t) => {
  const { tab } = await openShop(t, "table=kinds");
  await tab.select(1, NAME);
  await tab.button("Delete rows").click();
  await shows(tab.dialog.getByRole("heading", { level: 2 }), "“weapon” cannot be deleted");
  assert(await tab.button("Delete", tab.dialog).isDisabled());
  await tab.dialog.getByRole("link", { name: "bow" }).click();
  await shows(tab.page.locator(".cursor"), "bow");
});

test("the panel shows uses and users, and edits fields, attributes and links", async (t) => {
  const { server, tab } = await openShop(t, `table=items&row=${BOW}`);
  const section = (name) => tab.panel.getByRole("region", { name, exact: true });
  await shows(section("Uses").locator("li"), "weapon");
  await until(async () => (await section("Used by").locator("li").allTextContents()).sort(), ["smith", "string"]);
  await until(
    async () => (await tab.panel.locator(".graph a text").allTextContents()).sort(),
    ["smith", "string", "weapon"],
  );

  await tab.button("Add attribute").click();
  await tab.page.getByRole("option", { name: "cursed" }).click();
  await section("cursed").getByLabel("power").click();
  await tab.page.keyboard.type("9\n");
  await until(() => server.sql("SELECT _id, power FROM cursed"), [[BOW, 9]]);
  await tab.button("Remove cursed").click();
  await until(() => server.sql("SELECT * FROM cursed"), []);

  await tab.button("Unlink smith").click();
  await until(() => server.sql("SELECT * FROM sells"), []);
  await tab.button("Link from a row").click();
  await tab.page.keyboard.type("smi\n");
  await until(() => server.sql("SELECT _source, _target FROM sells"), [[SMITH, BOW]]);

  await tab.panel.locator(".graph text", { hasText: "string" }).click();
  await shows(tab.page.getByRole("heading", { level: 1 }), "parts");
});

test("a link's table and an attribute's take and lose rows", async (t) => {
  const { server, tab } = await openShop(t, "table=$link:sells");
  const choose = async (question, name) => {
    await tab.page.getByRole("combobox", { name: question }).fill(name);
    await tab.press("Enter");
  };
  await tab.button("Add row").click();
  await choose("From which row?", "smith");
  await choose("To which row?", "cloak");
  await until(() => tab.column(1), ["bow", "cloak"]);
  await tab.select(0, 0);
  await tab.press("Control+Delete");
  await until(() => server.sql("SELECT source, target FROM sells"), [["smith", "cloak"]]);

  await tab.page.getByRole("navigation").getByRole("link", { name: "cursed" }).click();
  await shows(tab.page.locator("main .notice strong"), "This table is empty");
  await tab.button("Add row").click();
  await choose("Add cursed to which row?", "bow");
  await shows(tab.page.locator(".chosen .grid-cell"), "1|bow|0");
  await shows(tab.cursor, "0"); // the first cell that takes typing
  await tab.button("Delete rows").click();
  await until(() => server.sql("SELECT (SELECT count(*) FROM cursed), count(*) FROM items"), [[0, 3]]);
});

test("a reference leads to its row, and Back returns", async (t) => {
  const { tab } = await openShop(t);
  await tab.select(1, KIND);
  await tab.press("Alt+Enter");
  await shows(tab.page.getByRole("heading", { level: 1 }), "kinds");
  await shows(tab.page.locator(".cursor"), "weapon");
  await tab.page.goBack();
  await shows(tab.page.locator(".cursor"), "bow");
  await tab.cell(0, KIND).hover();
  await tab.cell(0, KIND).getByRole("link").click();
  await shows(tab.panel.getByRole("heading", { level: 2 }), "weapon");
});

test("markup in cells and in the names of tables and columns stays text", async (t) => {
  const { server, tab } = await openShop(t, "");
  const { page } = tab;
  await page.evaluate(() => {
    window.planted = 0;
    new MutationObserver(() => (window.planted += document.querySelectorAll(".planted").length)).observe(document, {
      childList: true,
      subtree: true,
    });
  });
  const see = (scope) => scope.getByText(MARKUP.slice(0, 16)).first().waitFor();
  await page.locator("main").getByRole("link", { name: MARKUP, exact: true }).click();
  await shows(page.locator(".heading b"), `name|${MARKUP}|a.b:c|self`);
  for (const column of [0, 1, 3]) {
    await shows(tab.cell(0, column), MARKUP);
    await tab.select(0, column);
    await tab.press("Enter");
    if (column) await see(tab.editor.getByRole("option"));
    await tab.press("Escape", "Shift+F10");
    await see(page.getByRole("menu"));
    await tab.press("Escape");
  }
  await see(tab.panel.locator(".links"));
  for (const opening of ["Control+k", "Control+Delete"]) {
    await tab.select(0, 0);
    await tab.press(opening);
    await see(tab.dialog);
    await tab.press("Escape");
  }
  await tab.type(0, 2, "8");
  await until(async () => (await server.api(`rows?table=${encodeURIComponent(MARKUP)}`)).rows[0].values[2], 8);
  await tab.button("Filter").click();
  await page.keyboard.type("8\n");
  await shows(page.locator(".chip"), "a.b:c is 8");
  await tab.select(0, 2);
  await tab.paste(MARKUP);
  await see(tab.toast);
  await tab.button("History").click();
  await see(tab.panel.locator(".history"));
  await page.getByRole("link", { name: "SQL" }).click();
  await page.getByRole("textbox", { name: "SQL" }).fill(`SELECT '${MARKUP}' AS '${MARKUP}'`);
  await tab.button("Run").click();
  await shows(page.locator(".heading, .cursor"), `${MARKUP}|${MARKUP}`);
  assert.equal(await page.evaluate(() => window.planted), 0);
});
