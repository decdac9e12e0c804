// Ordered tables: inserting at a place, and moving rows.
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { shows, until, visit } from "./browser.mjs";
import { serve, TAULA } from "./server.mjs";
import { id } from "./shop.mjs";

const script = {
  taula: 2,
  content: [
    {
      table: "lines",
      ordered: true,
      fields: [
        { name: "name", type: "text" },
        { name: "seconds", type: "i32" },
      ],
      rows: [..."dbace"].map((name, at) => ({ $id: id(9 - at), name })),
    },
  ],
};

test("the rows of an ordered table are moved by keys and by dragging, and inserted at a place", async (t) => {
  const server = await serve(t, script);
  const tab = await visit(t, `${server.address}&table=lines`);
  const { mouse } = tab.page;
  const ordered = async (names) => {
    await until(async () => (await tab.column(0)).join(""), names);
    await until(async () => (await server.sql("SELECT name FROM lines")).join(""), names);
  };
  await ordered("dbace");

  await tab.select(0, 0);
  await tab.press("Alt+ArrowDown", "Alt+ArrowDown");
  await ordered("badce");
  await shows(tab.cursor, "d");
  await tab.select(3, 0, ["Shift"]);
  await tab.press("Alt+ArrowUp");
  await ordered("bdcae");

  const from = await tab.cell(4, -1).boundingBox();
  const to = await tab.cell(1, -1).boundingBox();
  await mouse.move(from.x + 6, from.y + from.height / 2);
  await mouse.down();
  await mouse.move(to.x + 6, to.y + 2, { steps: 4 });
  await tab.page.locator(".drop-line").waitFor();
  await mouse.up();
  await ordered("bedca");
  await tab.press("Control+z");
  await ordered("bdcae");

  await tab.select(1, 0);
  await tab.press("Control+Shift+Enter");
  await tab.rattle("x\n");
  await ordered("bxdcae");
  await tab.cell(3, 0).click({ button: "right" });
  await tab.page.getByRole("menuitem", { name: "Insert a row below" }).click();
  await tab.rattle("y\n");
  await ordered("bxdcyae");

  await tab.press("Alt+ArrowDown");
  await ordered("bxdcyea");
  const saved = () => spawnSync(TAULA, ["export", server.file, "lines"], { encoding: "utf8" }).stdout;
  await until(
    () =>
      saved()
        .match(/\b[a-y](?=,0)/g)
        ?.join(""),
    "bxdcyea",
  );

  await tab.page.locator(".heading").first().click();
  await until(async () => (await tab.column(0)).join(""), "abcdexy");
  await tab.select(0, 0);
  await tab.press("Alt+ArrowDown");
  await shows(tab.toast, /Stop sorting/);
});
