import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { NAME, PRICE, openShop, shows, until, visit } from "./browser.mjs";
import { scratchFile, serveShop, start, TAULA } from "./server.mjs";
import { id } from "./shop.mjs";

test("the overview lists every table with its rows and memory", async (t) => {
  const { tab } = await openShop(t, "");
  await shows(tab.page.getByRole("row", { name: /^items/ }).getByRole("cell"), /^items\|record\|3\|[\d.]+ (Ki)?B\|$/);
  await tab.page.locator("main").getByRole("link", { name: "$entities" }).click();
  await shows(tab.page.locator(".status .count"), "8 rows");
});

test("sort, filter, search and the row can be bookmarked, without the token", async (t) => {
  const { tab } = await openShop(t);
  const { page } = tab;
  const price = page.locator(".heading b", { hasText: "price" });
  await price.click();
  await until(() => tab.column(NAME), ["arrow", "cloak", "bow"]);
  await price.click();
  await until(() => tab.column(NAME), ["bow", "cloak", "arrow"]);

  await tab.button("Filter").click();
  await page.getByLabel("Column", { exact: true }).selectOption("price");
  await page.getByLabel("Test").selectOption("lt");
  await page.getByLabel("Value").fill("many");
  await tab.press("Enter");
  await shows(page.locator(".filter-form .problem"), /many/);
  await page.getByLabel("Value").fill("50");
  await tab.press("Enter");
  await until(() => tab.column(NAME), ["cloak", "arrow"]);
  await shows(page.locator(".status .count"), "2 of 3 rows");
  await tab.select(1, NAME);
  await until(() => new URL(page.url()).hash, `#table=items&sort=price:desc&filter=price:lt:50&row=${id(1)}`);

  const bookmark = await tab.another(page.url());
  await shows(bookmark.page.locator(".cursor"), "arrow");
  assert.deepEqual(await bookmark.column(NAME), ["cloak", "arrow"]);
  await bookmark.press("Control+f");
  await bookmark.page.keyboard.type("weapon");
  await until(() => bookmark.column(NAME), ["arrow"]);
  await bookmark.page.keyboard.type("ry");
  await bookmark.button("Clear search and filters").click();
  await until(() => bookmark.column(NAME), ["bow", "cloak", "arrow"]);
});

test("a bookmark of something that has gone says so", async (t) => {
  const { server, tab } = await openShop(t, "table=gone");
  await shows(tab.page.locator("main .notice strong"), "There is no table “gone”");
  await tab.page.goto(`${server.origin}/#table=items&row=${id(99)}`);
  await shows(tab.toast, "That row is not in items any more");
  await tab.page.goto(`${server.origin}/#table=items&sort=gone`);
  await shows(tab.page.locator("main .notice p"), /no field 'gone'/);
  await tab.button("Show the whole table").click();
  await shows(tab.cell(0, NAME), "arrow");
});

test("the keyboard alone reaches any row; columns and the theme are remembered", async (t) => {
  const { tab } = await openShop(t, "");
  const { page } = tab;
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await shows(tab.light, "Live");
  await tab.press("Control+k");
  await page.keyboard.type("stri\n");
  await shows(page.locator(".cursor"), "string");
  await tab.press("ArrowRight");
  await shows(page.locator(".cursor"), "bow");

  await tab.button("Columns").click();
  await page.getByRole("checkbox", { name: /^item/ }).click();
  const light = await background();
  await tab.button("Light or dark").click();
  await page.reload();
  await shows(page.locator(".heading b"), "name");
  assert.notEqual(await background(), light);
});

test("a column's edge is dragged, or double-clicked to fit, and the headings stay over their cells", async (t) => {
  const server = await serveShop(t);
  const tab = await visit(t, `${server.address}&table=items`, { width: 700, height: 500 });
  const { page } = tab;
  const handle = (column) => page.locator(".grid-handle").nth(column);
  const span = async (locator) => {
    const { x, width } = await locator.boundingBox();
    return { x, width };
  };
  const header = (column) => span(page.getByRole("columnheader").nth(column + 1));
  const cell = (column) => span(tab.cell(0, column));
  const drag = async (column, by) => {
    const { x, y } = await handle(column).boundingBox();
    await page.mouse.move(x + 2, y + 10);
    await page.mouse.down();
    await page.mouse.move(x + 2 + by, y + 10);
    await page.mouse.up();
  };
  await shows(tab.cell(0, NAME), "arrow");

  const first = await cell(NAME);
  await drag(NAME, 50);
  const wider = { x: first.x, width: first.width + 50 };
  await until(() => cell(NAME), wider);
  await drag(PRICE, -100);
  await until(() => cell(PRICE), { x: wider.x + wider.width, width: 40 });
  await shows(page.locator("[aria-sort$=ending]"), "");

  await page.reload();
  await shows(tab.cell(0, NAME), "arrow");
  assert.deepEqual(await cell(NAME), wider);
  const isCut = () =>
    page.locator(".heading b", { hasText: "price" }).evaluate((title) => title.scrollWidth > title.clientWidth);
  assert(await isCut());
  await tab.doubleClick(handle(PRICE));
  await until(isCut, false);

  // The names are frozen, and the rest scroll under them.
  const price = await cell(PRICE);
  await page.mouse.move(price.x + 20, (await handle(PRICE).boundingBox()).y + 10);
  await page.mouse.wheel(30, 0);
  await until(async () => (await cell(PRICE)).x < price.x, true);
  await until(async () => (await header(PRICE)).x - (await cell(PRICE)).x, 0);
  assert.deepEqual([await header(NAME), await cell(NAME)], [wider, wider]);
});

test("a narrow window keeps everything in reach", async (t) => {
  const server = await serveShop(t);
  const tab = await visit(t, server.address, { width: 390, height: 700 });
  await tab.button("Tables").click();
  await tab.page
    .getByRole("navigation")
    .getByRole("link", { name: /^items/ })
    .click();
  await tab.select(1, NAME);
  await tab.button("Entity panel").click();
  await shows(tab.panel.getByRole("heading", { level: 2 }), "bow");
  assert.equal(await tab.page.evaluate(() => document.body.scrollWidth), 390);

  await tab.select(1, NAME);
  await tab.press("End");
  await shows(tab.page.locator(".cursor"), "0");
  await tab.select(2, NAME); // the names have stayed in sight
  await shows(tab.page.locator(".cursor"), "cloak");
});

test("a million rows: the scrollbar, the wheel and the keys reach any, and few are held", async (t) => {
  const csv = scratchFile("big.csv", `id\n${Array.from({ length: 1_000_000 }, (_, index) => index + 1).join("\n")}`);
  execFileSync(TAULA, ["import", `${csv}.taula`, csv], { stdio: "ignore" });
  const server = await start(t, TAULA, ["serve", `${csv}.taula`]);
  const tab = await visit(t, `${server.address}&table=big`);
  const { page } = tab;
  const first = async () => Number((await tab.column(0))[0]);
  const drag = (part) =>
    page.locator(".scroller").evaluate((bar, to) => (bar.scrollTop = to * (bar.scrollHeight - bar.clientHeight)), part);
  await shows(tab.cell(0, 0), "1");
  await drag(1);
  await shows(tab.cell(999_999, 0), "1000000");
  await drag(0.5);
  await until(async () => Math.round((await first()) / 100), 5000);

  const before = await first();
  await page.mouse.move(600, 400);
  await page.mouse.wheel(0, 3 * 28);
  await until(first, before + 3);

  await tab.press("Control+g");
  await page.keyboard.type("777,777\n");
  await shows(page.locator(".cursor"), "777777");
  assert((await page.locator(".grid-row").count()) < 40);
  await tab.press("Control+Shift+ArrowDown", "Delete");
  await shows(tab.toast, /^222,224 rows are selected/);

  await tab.press("Control+Home");
  await shows(tab.cell(0, 0), "1");
  await drag(0.002);
  await until(async () => (await first()) > 1900, true);
  const last = (await first()) + 5;
  // A locator's click would scroll the cell to the middle first, and here a pixel of the bar is many of the table.
  const box = await tab.cell(last - 1, 0).boundingBox();
  await page.keyboard.down("Shift");
  await page.mouse.click(box.x + 4, box.y + 4);
  await page.keyboard.up("Shift");
  assert.deepEqual(
    (await tab.copy()).split("\n").map(Number),
    Array.from({ length: last }, (_, index) => index + 1),
  );
});

test("the faintest text has a contrast of 4.5 to 1, in both themes", async (t) => {
  const { tab } = await openShop(t);
  await tab.select(1, NAME);
  await shows(tab.panel.locator(".id"), id(2));
  const contrasts = (elements) => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const paint = (colour) => {
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
      const linear = (byte) => (byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
      const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map(linear);
      return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const paintBehind = (element) => {
      if (element.parentElement) paintBehind(element.parentElement);
      return paint(getComputedStyle(element).backgroundColor);
    };
    return elements.map((element) => {
      const [behind, ink] = [paintBehind(element), paint(getComputedStyle(element).color)];
      return Math.max(behind, ink) / Math.min(behind, ink);
    });
  };
  for (let theme = 0; theme < 2; theme++) {
    const all = await tab.page
      .locator(":is(.gutter, small, .null, .id, .caption, kbd, .status span):visible")
      .evaluateAll(contrasts);
    assert(all.length > 30 && Math.min(...all) >= 4.5, String(all));
    await tab.button("Light or dark").click();
  }
});
