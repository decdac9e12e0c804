import assert from "node:assert/strict";
import { test } from "node:test";
import { openShop, shows, until } from "./browser.mjs";

test("the console shows results, points at errors, and writes as one step", async (t) => {
  const { server, tab } = await openShop(t, "view=sql");
  const editor = tab.page.getByRole("textbox", { name: "SQL" });
  const run = async (sql) => {
    await editor.fill(sql);
    await tab.press("Control+Enter");
  };
  await editor.waitFor();
  await tab.page.keyboard.type("SELECT 4");
  await tab.page.reload();
  await editor.waitFor();
  await tab.page.keyboard.type("2");
  assert.equal(await editor.inputValue(), "SELECT 42", "typing replaces the example, and goes on from a draft");

  await run("SELECT 1; SELECT name, note AS '=n' FROM items WHERE price < 50 ORDER BY price");
  await until(() => tab.column(0), ["arrow", "cloak"]);
  await tab.button("Copy all").click();
  await until(() => tab.page.evaluate(() => navigator.clipboard.readText()), "name\t'=n\narrow\t'=1+1\ncloak\t");
  await tab.button("Result 1").click();
  await until(() => tab.column(0), ["1"]);

  await run("SELECT 'é',\n  nothing_ FROM items");
  await shows(tab.page.locator("main .problem"), /No such column: nothing_.*\(line 2, column 3\)/i);

  await run("SELECT 1;\n-- the same for all\nUPDATE items SET name = 'same';\nSELECT 2");
  await shows(tab.page.locator("main .problem"), /\(line 3, column 1\)$/);

  await run("UPDATE items SET price = 1; DELETE FROM parts");
  await shows(tab.toast, "Changed 4 rows");
  await tab.button("Undo", tab.page.locator(".toasts")).click();
  await until(() => server.sql("SELECT sum(price), (SELECT count(*) FROM parts) FROM items"), [[117, 1]]);
});

test("tiles are painted, erased, panned and zoomed, and a stroke is one step", async (t) => {
  const { server, tab } = await openShop(t, "");
  const { page } = tab;
  await page.setViewportSize({ width: 1400, height: 700 });
  await page.getByRole("link", { name: "room", exact: true }).click();
  const canvas = page.locator("canvas[aria-busy=false]");
  const box = await canvas.boundingBox();
  const SCALE = 48; // as large as a small grid is shown
  const point = (x, y) =>
    page.mouse.move(box.x + box.width / 2 + (x - 4) * SCALE, box.y + box.height / 2 + (y - 4) * SCALE);
  const stroke = async (from, ...rest) => {
    await point(...from);
    await page.mouse.down();
    for (const cell of rest) await point(...cell);
    await page.mouse.up();
  };
  const painted = async (layer) =>
    (await server.sql(`SELECT x, y, value FROM "room:${layer}" ORDER BY y, x`)).join(" ");
  const middle = () =>
    canvas.evaluate((one) => {
      const pen = new OffscreenCanvas(1, 1).getContext("2d");
      pen.drawImage(one, -one.width / 2 - 16, -one.height / 2 - 16);
      return [...pen.getImageData(0, 0, 1, 1).data];
    });

  await page.getByLabel("Value to paint").fill("300");
  await shows(page.locator(".side .problem"), "300 is outside the range 0 to 255");
  await page.getByLabel("Value to paint").fill("7");
  await point(1, 1);
  await page.mouse.down();
  await until(() => painted("floor"), "1,1,7");
  await point(-2, 1);
  await point(0, 1);
  await point(0, 3);
  await page.mouse.up();
  await until(() => painted("floor"), "0,1,7 1,1,7 0,2,7 0,3,7");
  await point(0, 3); // a stroke that begins by changing nothing is still a step of its own
  await Promise.all([page.waitForResponse(/batch$/), page.mouse.down()]);
  await point(1, 3);
  await page.mouse.up();
  await until(() => painted("floor"), "0,1,7 1,1,7 0,2,7 0,3,7 1,3,7");
  await tab.press("Control+z");
  await until(() => painted("floor"), "0,1,7 1,1,7 0,2,7 0,3,7");
  await tab.press("e");
  await stroke([0, 2]);
  await until(() => painted("floor"), "0,1,7 1,1,7 0,3,7");
  await tab.press("Control+z", "Control+z");
  await until(() => painted("floor"), "");

  const empty = await middle();
  await server.api("paint", { grid: "room", layer: "floor", value: 2, cells: [[4, 4]] });
  await until(async () => String(await middle()) !== String(empty), true);

  await tab.button("solid").click();
  await tab.press("r");
  await stroke([7, 7], [10, 8]);
  await until(() => painted("solid"), "7,7,1 8,7,1 7,8,1 8,8,1");

  await tab.press("h");
  await stroke([4, 4], [6, 5]);
  await shows(page.locator(".status .count"), "x 4, y 4");
  await page.mouse.wheel(0, 200);
  await shows(page.locator(".status span"), "x 4, y 4|32 px a cell");
  assert.equal(await painted("floor"), "4,4,2");
});

test("the brush starts with the layer's commonest value, and keeps it", async (t) => {
  const { server, tab } = await openShop(t, "");
  const fill = (value, most) => server.api("paint", { grid: "room", layer: "floor", value, box: [[0, 0], most] });
  const brush = tab.page.getByLabel("Value to paint");
  await fill(40, [3, 3]);
  await tab.page.getByRole("link", { name: "room", exact: true }).click();
  await until(() => brush.inputValue(), "40");
  await fill(41, [8, 8]);
  await shows(tab.page.locator(".swatches button"), "40|41");
  assert.equal(await brush.inputValue(), "40");
});

test("a brush or a rectangle paints only cells that are on the canvas", async (t) => {
  const { server, tab } = await openShop(t, "grid=room");
  const { mouse } = tab.page;
  const box = await tab.page.locator("canvas[aria-busy=false]").boundingBox();
  await tab.press("+", "+", "+");
  await shows(tab.page.locator(".status .end"), "128 px a cell");
  const reach = 4 + Math.ceil(box.height / 2 / 128 - 0.5) + 1; // the first row below the canvas
  for (const tool of ["b", "r"]) {
    await tab.press(tool);
    await mouse.move(box.x + box.width / 2, box.y + box.height / 2);
    await mouse.down();
    await tab.page
      .locator("canvas")
      .dispatchEvent("pointermove", { isPrimary: true, clientX: box.x + box.width / 2, clientY: 2000 });
    await mouse.up();
    await until(() => server.sql('SELECT min(y), max(y) FROM "room:floor"'), [[4, reach - 1]]);
    await tab.press("Control+z");
    await until(() => server.value('SELECT count(*) FROM "room:floor"'), 0);
  }
});

test("an error about the value to paint goes when another is chosen", async (t) => {
  const { server, tab } = await openShop(t, "grid=room");
  await server.api("paint", { grid: "room", layer: "floor", value: 5, cells: [[0, 0]] });
  await tab.page.getByLabel("Value to paint").fill("300");
  await tab.page.locator("canvas").click();
  await shows(tab.page.locator(".side .problem, .toast p"), /outside the range.*\|Choose what to paint/);
  await tab.page.locator(".swatches").getByText("5").click();
  await shows(tab.page.locator(".side .problem, .toast p"), "");
});
