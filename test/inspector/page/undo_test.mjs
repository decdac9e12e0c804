// Each tab undoes its own steps.
import assert from "node:assert/strict";
import { test } from "node:test";
import { NAME, openShop, openTwice, PRICE, shows, until, visit } from "./browser.mjs";
import { MEADOW, start } from "./server.mjs";
import { ARROW, BOW, CLOAK, SMITH } from "./shop.mjs";

const pricesOf = (server) => async () => (await server.sql("SELECT price FROM items ORDER BY _id")).flat();

test("a tab undoes and redoes its own steps past another's, also after a reload", async (t) => {
  const { server, mine, theirs } = await openTwice(t);
  const prices = pricesOf(server);
  await mine.type(0, PRICE, "3");
  await until(prices, [3, 80, 35]);
  await theirs.type(1, PRICE, "81");
  await until(prices, [3, 81, 35]);
  await mine.page.reload();
  await shows(mine.cell(1, PRICE), "81");
  await mine.press("Control+z");
  await until(prices, [2, 81, 35]);
  await mine.press("Control+z");
  await shows(mine.toast, /^This tab has nothing to undo/);
  await theirs.press("Control+z");
  await until(prices, [2, 80, 35]);
  await mine.press("Control+Shift+z");
  await until(prices, [3, 80, 35]);

  await mine.type(2, PRICE, "36");
  await until(() => theirs.button("Redo").isDisabled(), true);
  await theirs.press("Control+Shift+z");
  await shows(theirs.toast, /^“Set price of bow” cannot be redone, since another edit/);
});

test("a toast undoes the step that it is about", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.select(0, PRICE);
  await tab.paste("7");
  await shows(tab.toast, "Pasted 1 cell");
  await server.api("set", { table: "items", id: BOW, values: { price: 81 } });
  await tab.rattle("\t ");
  await tab.press("F8", "Enter");
  await until(pricesOf(server), [2, 81, 35]);
  assert.equal(await server.value("SELECT sum(sold) FROM items"), 1);
});

test("a blocked step says why, and can be passed over", async (t) => {
  const { server, mine, theirs } = await openTwice(t);
  const prices = pricesOf(server);
  await mine.type(0, PRICE, "3\n81");
  await shows(theirs.cell(1, PRICE), "81");
  await theirs.type(1, PRICE, "500");
  await until(prices, [3, 500, 35]);
  await mine.press("Control+z", "Control+z");
  await shows(mine.toast, /^Cannot undo 'Set price of bow'.*price/);
  await mine.press("Control+Shift+z"); // its answer comes after those of both undos
  await shows(mine.toast, "Nothing to redo");
  assert.deepEqual(await prices(), [3, 500, 35]);
  await mine.press("Control+z");
  await mine.button("Pass over").click();
  await shows(mine.toast, "Next to undo: Set price of arrow");
  await mine.press("Control+z");
  await until(prices, [2, 500, 35]);
});

test("the history list takes anyone's step, passes over a blocked one, and its author is told", async (t) => {
  const { server, mine, theirs } = await openTwice(t);
  const prices = pricesOf(server);
  await theirs.type(0, PRICE, "3\n81\n36");
  await until(prices, [3, 81, 36]);
  await mine.type(1, PRICE, "82");
  await until(prices, [3, 82, 36]);
  await mine.button("History").click();
  await shows(mine.panel.locator("li small"), "this tab · 1 change|1 change|1 change|1 change|");
  await mine.button("Undo only “Set price of cloak”").click();
  await until(prices, [3, 82, 35]);
  await shows(theirs.toast, "Someone else undid: Set price of cloak");

  await server.api("set", { table: "items", id: BOW, values: { price: 9 }, label: "Unseen" });
  await shows(mine.panel.locator("li span").first(), "Unseen");
  const release = await mine.delay(/undo$/);
  await mine.panel.getByText("The start").click();
  await server.api("set", { table: "items", id: BOW, values: { price: 10 } });
  await release();
  for (const label of ["Unseen", "Set price of bow", "Set price of bow"]) {
    await shows(mine.toast, new RegExp(`^Cannot undo '${label}'`));
    await mine.button("Pass over").click();
  }
  await until(prices, [2, 10, 35]);
});

test("a slider stops at another's edit and asks, and Esc puts back what was there", async (t) => {
  const { server, mine, theirs } = await openTwice(t);
  const prices = pricesOf(server);
  const slide = (value) => mine.editor.getByRole("slider").fill(String(value));
  await mine.type(0, PRICE, "\n", null);
  await theirs.type(0, PRICE, "500");
  await until(prices, [500, 80, 35]);
  await slide(10);
  await shows(mine.editor.getByRole("alert"), /changed to 500 while/);
  await slide(20);
  assert.deepEqual(await prices(), [500, 80, 35]);
  await mine.button("Keep mine").click();
  await until(prices, [20, 80, 35]);
  await slide(30);
  await until(prices, [30, 80, 35]);
  await mine.press("Escape");
  await until(prices, [500, 80, 35]);
  await until(() => mine.button("Redo").isDisabled(), true);
});

test("drags in two tabs never share a step, and each is undone whole", async (t) => {
  const { server, mine, theirs } = await openTwice(t);
  const prices = pricesOf(server);
  await mine.type(0, PRICE, "\n", null);
  await theirs.type(1, PRICE, "\n", null);
  for (const value of [100, 200, 300]) {
    await mine.editor.getByRole("slider").fill(String(value));
    await until(async () => (await prices())[0], value);
    await theirs.editor.getByRole("slider").fill(String(value));
    await until(async () => (await prices())[1], value);
  }
  await mine.press("Enter", "Control+z");
  await until(prices, [2, 300, 35]);
  await theirs.press("Enter", "Control+z");
  await until(prices, [2, 80, 35]);
});

test("a double click unlinks one edge, and a toast offers it back", async (t) => {
  const { server, tab } = await openShop(t, "table=traders");
  for (const to of [ARROW, CLOAK]) await server.api("link", { link: "sells", from: SMITH, to });
  const sold = tab.panel.getByRole("region", { name: "Uses" }).locator("li");
  await shows(sold, "bow|arrow|cloak");
  await tab.button("Unlink bow").hover();
  await tab.page.mouse.down();
  await tab.page.mouse.up();
  await shows(sold, "arrow|cloak");
  // The second click of a double click, which has come after the next line has moved up.
  await tab.button("Unlink arrow").dispatchEvent("click", { detail: 2 });
  await shows(tab.toast, "Unlinked smith and bow");
  await tab.button("Undo", tab.page.locator(".toasts")).click();
  await shows(sold, "bow|arrow|cloak");
  await tab.doubleClick(tab.button("Unlink bow"));
  await shows(tab.toast, "Unlinked smith and bow");
  await tab.press("Control+z");
  await shows(tab.toast, "Undid: Unlink smith and bow");
  await shows(sold, "bow|arrow|cloak");
});

test("transient data is marked, and an undo stops at an edit of it", async (t) => {
  const meadow = await start(t, MEADOW);
  const tab = await visit(t, `${meadow.address}&table=animals`);
  const renamed = () => meadow.value("SELECT count(*) FROM animals WHERE name = 'Zed'");
  await shows(tab.panel.getByRole("region", { name: "state" }).locator(".badge"), "transient");
  await tab.type(0, NAME, "Zed");
  await until(renamed, 1);
  await tab.page.getByRole("link", { name: "meadow", exact: true }).click();
  await tab.button("berries").click();
  await shows(tab.page.locator(".side li:has([aria-pressed=true]) .badge"), "transient");
  await tab.page.locator("canvas[aria-busy=false]").focus();
  await Promise.all([tab.page.waitForResponse(/batch$/), tab.press("b", "Space")]);
  await tab.press("Control+z");
  await shows(tab.toast, "“Paint berries of meadow” changed only transient data, which has no undo");
  assert.equal(await renamed(), 1);
  await tab.button("Pass over").click();
  await tab.press("Control+z");
  await until(renamed, 0);
});
