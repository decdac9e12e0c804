// Schema edits in the page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { openShop, openTwice, RARITY, shows, until, visit } from "./browser.mjs";
import { MEADOW, serve, start } from "./server.mjs";
import { MARKUP } from "./shop.mjs";

const schemaOf = async (server, table) => (await server.api(`tables?table=${encodeURIComponent(table)}`)).tables[0];
const fieldOf = async (server, table, name) => (await schemaOf(server, table)).fields.find((one) => one.name === name);

/** Starts a schema edit from the palette. */
async function command(tab, text) {
  await tab.press("Control+k");
  await tab.rattle(`${text}\n`);
  await tab.page.locator("dialog.form").waitFor();
}

async function menu(tab, opener, item) {
  await tab.button(opener).click();
  await tab.page.getByRole("menuitem", { name: item }).click();
}

test("a table is made, given a column, renamed and dropped by keys alone, and its names stay text", async (t) => {
  const server = await serve(t, { taula: 1, content: [] });
  const tab = await visit(t, server.address);
  const title = tab.page.locator("main h1");
  await tab.page.locator(".welcome button:focus").waitFor();
  await tab.page.bringToFront();
  await tab.press("Enter", "Enter");
  await shows(tab.outcome, "Give the table a name");
  await tab.rattle("notes\n");
  await shows(tab.headings, "name");
  assert.equal((await schemaOf(server, "notes")).ordered, true);

  await command(tab, "add col");
  await tab.rattle("<b>size</b>\n");
  await shows(tab.headings, "name|<b>size</b>");
  assert.equal((await schemaOf(server, "notes")).indexes.length, 1);
  await tab.press("Control+Enter");
  await tab.rattle("first\n");
  await until(() => tab.column(0), ["first"]);
  await tab.press("Escape", "Shift+F10");
  await tab.page.getByRole("menuitem", { name: "Change column" }).press("Enter");
  await tab.page.getByRole("menuitem", { name: "Move column right" }).press("Enter");
  await shows(tab.headings, "<b>size</b>|name");
  await shows(tab.cursor, "first");

  await command(tab, "rename");
  await tab.page.keyboard.insertText(MARKUP);
  await tab.press("Enter");
  await shows(title, MARKUP);
  await command(tab, "drop t");
  await shows(tab.outcome, /This removes 1 row\./);
  assert.equal(await tab.page.locator(".planted").count(), 0);
  await tab.press("Enter");
  await shows(tab.page.locator(".welcome strong"), "This database is empty");
  await tab.press("Control+z");
  await shows(tab.page.locator("nav [open] a span"), MARKUP);
});

test("the editor previews a retype, names the rows that forbid one, and sets an index", async (t) => {
  const { server, tab } = await openShop(t);
  await tab.columnMenu("stock", "Edit column");
  await tab.control("Type").selectOption("u8");
  await shows(tab.dialog.locator(".refused"), /arrow/);
  await tab.button("Save").click();
  await shows(tab.dialog.locator(".refused"), /arrow/);
  assert.equal((await fieldOf(server, "items", "stock")).type, "i64");

  await tab.control("Type").selectOption("i8");
  await shows(tab.outcome, "Converts 1 value, and none of them changes.");
  await tab.control("Index").selectOption("unique");
  await tab.confirm("Save");
  const { type, nullable } = await fieldOf(server, "items", "stock");
  assert.deepEqual([type, nullable], ["i8", true]);
  const { fields, unique } = (await schemaOf(server, "items")).indexes.at(-1);
  assert.deepEqual([fields, unique], [["stock"], true]);

  await tab.columnMenu("stock", "Drop column");
  await shows(tab.outcome, /1 value and the column’s index/);
  await tab.confirm("Drop");
  assert.equal(await fieldOf(server, "items", "stock"), undefined);
  await tab.columnMenu("name", "Drop column");
  await shows(tab.dialog.locator(".refused"), /key/);
  assert(await tab.button("Drop", tab.dialog).isDisabled());
});

test("a retype takes away what only the old type had, and text gives an enum its names", async (t) => {
  const { server, tab } = await openShop(t, "table=wishes");
  const retype = async (type, describe) => {
    await tab.columnMenu("count", "Edit column");
    await tab.control("Type").selectOption(type);
    await describe?.();
    await tab.confirm("Save");
    const { name, ...field } = await fieldOf(server, "wishes", "count");
    assert.equal(name, "count");
    return field;
  };
  const ranged = await retype("u8", async () => {
    await tab.control("Least").fill("2");
    await tab.control("Default").fill("3");
    await tab.control("Required").check();
  });
  assert.deepEqual(ranged, { type: "u8", required: true, min: 2, max: "inf", default: 3 });
  assert.equal((await retype("chars")).max_bytes, 31);
  const reference = await retype("ref", () => tab.control("Required").uncheck());
  assert.deepEqual([reference.type, reference.target], ["ref", null]);
  assert.deepEqual(await retype("text"), { type: "text", nullable: true, default: null });
  await server.api("create", { table: "wishes", values: { name: "gold", count: "many" } });
  assert.deepEqual((await retype("enum")).names, [{ name: "many", value: 0 }]);
  await retype("text");
  await until(() => tab.column(1), ["many"]);
});

test("an enum's names are renamed, added and removed, and a former name is not offered", async (t) => {
  const { tab } = await openShop(t);
  await tab.columnMenu("rarity", "Edit column");
  await tab.control("Name of a value").nth(1).fill("scarce");
  await tab.button("Remove name").nth(2).click();
  await tab.button("Add name").click();
  await tab.rattle("unique");
  await tab.button("Move name up").last().click();
  await tab.confirm("Save");
  await until(() => tab.column(RARITY), ["common", "scarce", "common"]);
  await tab.select(0, RARITY);
  await tab.press("Enter");
  await shows(tab.editor.locator("[role=option] > span"), "common|unique|scarce");
  await tab.press("Escape");

  await tab.columnMenu("rarity", "Edit column");
  assert.equal(await tab.control("Name of a value").count(), 3);
  await tab.button("Remove name").last().click();
  await shows(tab.dialog.locator(".refused"), /bow/);
});

test("a struct's members are renamed, added, moved and dropped in one step", async (t) => {
  const { server, tab } = await openShop(t);
  const members = async () => (await fieldOf(server, "items", "size")).fields.map(({ name }) => name).join();
  await tab.button("Columns").click();
  await menu(tab, "Change size.x", "Edit “size”");
  await tab.control("Member’s name").first().fill("width");
  await tab.button("Remove member").last().click();
  await shows(tab.outcome, "Removes 3 values, which an undo brings back.");
  await tab.button("Add member").click();
  await tab.rattle("label");
  await tab.button("Move member up").last().click();
  await tab.confirm("Save");
  assert.equal(await members(), "label,width");
  await shows(tab.headings, /size\.label\|size\.width$/);
  await tab.press("Control+z");
  await until(members, "x,y");
});

test("another tab keeps its table, sort and cursor through renames, a drop and their undo", async (t) => {
  const { server, mine, theirs } = await openTwice(t, "table=items&sort=price:desc&filter=sold:eq:false");
  await theirs.select(1, 1);
  await shows(theirs.cursor, "35");
  await mine.page.bringToFront();
  await mine.columnMenu("price", "Edit column");
  await server.api("alter_field", { table: "items", path: "price", field: { name: "cost" } });
  await shows(mine.headings, /^name\|cost/);
  await mine.control("Most").fill("500");
  await mine.button("Save").click();
  await shows(mine.outcome, /Someone else has changed this column/);

  await server.api("rename_table", { table: "items", name: "wares" });
  await server.api("drop_field", { table: "wares", path: "sold" });
  await theirs.page.bringToFront();
  await shows(theirs.headings, /^name\|cost\|rarity/);
  await shows(theirs.page.locator("main h1"), "wares");
  await until(() => theirs.column(1), ["80", "35", "2"]);
  await shows(theirs.cursor, "35");
  await server.api("undo", { steps: 3 });
  await shows(theirs.headings, /^name\|price\|sold/);
  await shows(theirs.page.locator("main h1"), "items");
  await until(() => theirs.column(1), ["80", "35", "2"]);
});

test("links and layers are made, renamed and dropped", async (t) => {
  const { server, tab } = await openShop(t);
  const names = async () => (await server.api("tables?schemas=false")).tables.map(({ name }) => name).join(" ");
  await menu(tab, "New link or layer", "New link");
  await tab.rattle("likes\n");
  await shows(tab.page.locator("main h1"), "likes");
  await menu(tab, "Change table", "Rename link");
  await tab.rattle("loves\n");
  await shows(tab.page.locator("main h1"), "loves");
  await menu(tab, "Change table", "Drop link");
  await tab.confirm("Drop");
  assert.doesNotMatch(await names(), /loves|likes/);

  await menu(tab, "New link or layer", "New layer");
  await tab.rattle("moss");
  await tab.control("Grid").selectOption("");
  await tab.control("Grid’s name").fill("cave");
  await tab.confirm("Create");
  await shows(tab.page.locator("main h1"), "cave");
  await tab.button("New layer").click();
  await tab.rattle("ore\n");
  await menu(tab, "Change moss", "Rename layer");
  await tab.rattle("fern\n");
  await until(names, /cave:fern \$grid:cave:ore/);
  await menu(tab, "Change fern", "Drop layer");
  await shows(tab.outcome, /0 painted cells/);
  await tab.confirm("Drop");
  await shows(tab.page.locator(".side li [aria-pressed]"), "ore");
});

test("a table that the program declared says why its layout is fixed", async (t) => {
  const server = await start(t, MEADOW);
  const { name } = (await server.api("tables")).tables.find(
    (table) => table.fixed && table.writable && !table.transient,
  );
  const tab = await visit(t, `${server.address}&table=${name}`);
  await tab.button("fixed layout").click();
  await shows(tab.dialog.locator("p").first(), /The running program declared this table/);
  assert.equal(await tab.button("Add column").count(), 0);
});

test("a read-only page offers no schema edits", async (t) => {
  const { tab } = await openShop(t, "table=items", "--read-only");
  await tab.headings.first().click({ button: "right" });
  await shows(tab.page.getByRole("menuitem"), "Sort ascending|Sort descending|Filter…|Hide column");
  for (const name of ["New table", "Add column", "Change table"]) assert.equal(await tab.button(name).count(), 0);
});

test("a schema edit in the SQL console is reported, listed and undone", async (t) => {
  const { tab } = await openShop(t, "view=sql");
  const listed = tab.page.locator('nav a[href="#table=spells"]');
  await tab.page.locator("textarea.sql").fill("CREATE TABLE spells (cost u8, needs REFERENCES herbs)");
  await tab.press("Control+Enter");
  await shows(tab.page.locator(".results .notice"), /^Done.*no table 'herbs' yet/);
  await shows(tab.toast, "Changed the schema");
  await listed.waitFor();
  await tab.button("Undo", tab.page.locator(".toast")).click();
  await listed.waitFor({ state: "detached" });
});
