// How a database, its tables and its rows are told apart.
import assert from "node:assert/strict";
import { test } from "node:test";
import { shows, until, visit } from "./browser.mjs";
import { scratchFile, start, TAULA } from "./server.mjs";
import { id } from "./shop.mjs";

const LONG = "room_encounter_condition_value_descriptions";
const number = { name: "id", type: "i32", key: true };
const name = { name: "name", type: "text" };
const world = {
  taula: 1,
  content: [
    {
      table: "places",
      fields: [number, name],
      rows: [
        { $id: id(1), id: 1, name: "maps/cave" },
        { $id: id(2), id: 2, name: "tower" },
      ],
    },
    {
      table: "rooms",
      fields: [number, name, { name: "place", type: "ref", target: "places" }],
      rows: [
        { $id: id(3), id: 10, place: id(1) },
        { $id: id(4), id: 11, name: "hall", place: id(1) },
        { $id: id(5), id: 12, name: "hall", place: id(2) },
        { $id: id(6), id: 13, name: "roof", place: id(2) },
      ],
    },
    {
      table: "roads",
      fields: ["from", "to"].map((end) => ({ name: end, type: "ref", target: "places" })),
      rows: [
        { $id: id(8), from: id(2), to: id(1) },
        { $id: id(9), from: id(2), to: id(10) },
        { $id: id(12), from: id(2), to: id(11) },
      ],
    },
    {
      table: "missing",
      fields: ["table", "key"].map((part) => ({ name: part, type: "text" })),
      indexes: [{ fields: ["key"] }],
      rows: [{ $id: id(10), table: "places", key: "3" }, { $id: id(11) }],
    },
    { table: LONG, fields: [{ name: "room", type: "ref", target: "rooms" }], rows: [{ $id: id(7), room: id(3) }] },
  ],
};

async function open(t, place) {
  const server = await start(t, TAULA, ["serve", scratchFile("world.json", JSON.stringify(world))]);
  return { server, tab: await visit(t, `${server.address}&${place}`) };
}

test("the page names its file, and shows long names and paths whole", async (t) => {
  const { tab } = await open(t, "table=places");
  await until(() => tab.page.title(), "places · world.json");
  await shows(tab.page.locator(".brand"), "world.json");
  await shows(tab.panel.locator("h2 .ref span"), "maps/|cave");
  const entry = tab.page.getByRole("navigation").getByText(LONG, { exact: true });
  assert(await entry.evaluate((one) => one.scrollWidth <= one.clientWidth));
});

test("numbers and namesakes are told apart, and found, by what they refer to", async (t) => {
  const { server, tab } = await open(t, `table=${LONG}`);
  const options = tab.editor.getByRole("option").locator("span");
  await shows(tab.cell(0, 0), "10 · maps/cave");
  await tab.select(0, 0);
  assert.equal(await tab.copy(), "10");
  await tab.press("Enter");
  await shows(options, "10 · maps/cave|hall · maps/cave|hall · tower|roof");
  await tab.page.keyboard.type("tow ha");
  await shows(options, "hall · tower");
  await tab.press("Enter");
  await until(() => server.value(`SELECT room FROM ${LONG}`), 12);
});

test("a row that only joins two others is listed as the other one", async (t) => {
  const { tab } = await open(t, "table=places");
  const users = tab.panel.getByRole("region", { name: "Used by" }).locator(".edges", { hasText: "roads.to" });
  await shows(users.locator("li"), "tower");
  await users.getByRole("link", { name: "tower" }).click();
  await shows(tab.panel.getByRole("heading", { level: 2 }), "tower");
  await shows(tab.panel.getByRole("region", { name: "Uses" }).locator("li"), `maps/cave|3|${id(11)}`);
});

test("a reference is filtered by its key or its name, and its chip has the name", async (t) => {
  const { server, tab } = await open(t, "table=rooms");
  const filterBy = async (text) => {
    await tab.select(0, 2);
    await tab.button("Filter").click();
    await tab.rattle(`${text}\n`);
    await until(() => tab.column(0), ["12", "13"]);
    await tab.button("Remove filter").click();
    await until(() => tab.column(0), ["10", "11", "12", "13"]);
  };
  await filterBy("2");
  await filterBy("Tower");

  const bookmark = await tab.another(`${server.origin}/#table=roads&filter=from:eq:${id(1)}`);
  await shows(bookmark.page.locator(".chip"), "from is maps/cave");
  await bookmark.page.locator(".chip b").first().click();
  assert.equal(await bookmark.page.getByLabel("Value").inputValue(), "maps/cave");
});

test("a missing row shows and copies as its key, or else as its id", async (t) => {
  const { server, tab } = await open(t, "table=roads");
  await shows(tab.page.locator("main .missing"), new RegExp(`^3\\|${id(11)}$`));
  await tab.select(0, 1);
  await tab.press("Control+Shift+ArrowDown");
  const text = await tab.copy();
  assert.equal(text, `1\n3\n${id(11)}`);
  await tab.select(0, 0);
  await tab.press("Control+v");
  await until(() => server.value('SELECT count(*) FROM roads WHERE "from" = "to"'), 3);
});
