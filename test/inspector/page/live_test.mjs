import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { allowOrigin, KIND, NAME, NOTE, openShop, PRICE, shows, until, visit } from "./browser.mjs";
import { MEADOW, serveShop, start, TAULA } from "./server.mjs";
import { ARROW, shop } from "./shop.mjs";

/** A connection to the server that the test can cut. */
async function cable(t, server) {
  const sockets = new Set();
  let whole = true;
  const relay = createServer((near) => {
    if (!whole) return near.destroy();
    const far = connect(server.port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => to.destroy()).pipe(to);
    }
  });
  const cut = () => {
    whole = false;
    for (const socket of sockets) socket.destroy();
  };
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => cut() ?? relay.close());
  return {
    address: server.address.replace(`:${server.port}/`, `:${relay.address().port}/`),
    cut,
    mend: () => (whole = true),
  };
}

test("two tabs see each other's edits, renames, rows and undos", async (t) => {
  const { server, tab: one } = await openShop(t);
  await shows(one.cell(0, KIND), "weapon");
  const other = await one.another(`${server.origin}/#table=items`);
  await other.type(0, PRICE, "42");
  await shows(one.cell(0, PRICE), "42");
  await shows(one.panel.getByLabel("price"), "42");
  await other.button("Add row").click();
  await shows(one.page.getByRole("navigation").getByRole("link", { name: /^items/ }), "items4");
  await other.button("Undo").click();
  await shows(one.page.locator(".status .count"), "3 rows");

  await other.page.goto(`${server.origin}/#table=kinds`);
  await shows(other.cell(1, NAME), "weapon");
  await other.type(1, NAME, "arms");
  await shows(one.cell(0, KIND), "arms");
});

test("the page follows a change to the set of tables", async (t) => {
  const { server, tab } = await openShop(t, "table=wishes");
  await shows(tab.page.locator(".heading b"), "name|count");
  const dreams = { table: "dreams", fields: [{ name: "wish", type: "text" }], rows: [{ $id: ARROW, wish: "peace" }] };
  writeFileSync(server.file, JSON.stringify({ ...shop, content: [dreams] }));
  await tab.page.getByRole("navigation").getByRole("link", { name: "dreams" }).click();
  await shows(tab.page.locator(".heading b, .cursor"), "wish|peace");
});

test("while the file is absent or has conflict markers, edits give the cause and can be saved later", async (t) => {
  const { server, tab } = await openShop(t);
  const text = readFileSync(server.file, "utf8");
  await shows(tab.cell(0, PRICE), "2");
  writeFileSync(server.file, `<<<<<<< ours\n${text}\n=======\n${text}\n>>>>>>> theirs\n`);
  await shows(tab.page.locator(".banner p"), /^Edits are refused until the file can be read again: .*conflict/);
  await tab.type(0, PRICE, "3");
  await shows(tab.drafts.locator("p"), /conflict/);
  rmSync(server.file);
  await tab.type(1, PRICE, "81");
  await shows(tab.drafts.locator("pre"), "3|81");
  await shows(tab.drafts.locator("p").last(), /shop\.json.*no such file/);
  await shows(tab.page.locator(".banner p"), /shop\.json.*no such file/);
  await shows(tab.light, "Warning");

  writeFileSync(server.file, text.replace('"price":35', '"price":36'));
  await shows(tab.light, "Live");
  await shows(tab.page.locator(".banner"), "");
  await until(() => tab.column(PRICE), ["2", "80", "36"]);
  await tab.button("Save all").click();
  await until(async () => (await server.sql("SELECT price FROM items ORDER BY _id")).flat(), [3, 81, 36]);
});

test("an open editor keeps its text when another version of the file is served", async (t) => {
  const { server, tab } = await openShop(t);
  const replaceItems = (change) => {
    const [items, ...rest] = structuredClone(shop).content;
    change(items);
    writeFileSync(server.file, JSON.stringify({ ...shop, content: [items, ...rest] }));
  };
  await tab.type(1, PRICE, "81");
  await until(() => server.value("SELECT price FROM items WHERE name = 'bow'"), 81);
  await tab.type(0, PRICE, "12", null);
  replaceItems((items) => (items.rows[0].price = 500));
  await shows(tab.cell(0, PRICE), "500");
  await tab.rattle("3\n");
  await shows(tab.drafts.locator("p, pre"), /changed to 500 while you were editing.\|123$/);
  await tab.button("Keep theirs").click();
  await server.sql("UPDATE items SET stock = 1"); // the first step of the new history, as the tab's was of the old
  await tab.press("Control+z");
  await shows(tab.toast, /“Set price of bow”.*history/);
  assert.equal(await server.value("SELECT sum(stock) FROM items"), 3);

  await tab.type(0, NOTE, "a long ", null);
  replaceItems((items) => {
    items.fields.splice(NOTE, 1);
    for (const row of items.rows) delete row.note;
  });
  await until(() => tab.page.locator(".heading b", { hasText: "note" }).count(), 0);
  await tab.rattle("story\nnext");
  await shows(tab.drafts.locator("p, pre"), /no field 'note'\|a long story$/);
  await shows(tab.typeahead, /was not typed: next/);
});

test("a hidden tab lets go of its stream, and catches up when it is shown", async (t) => {
  const { server, tab } = await openShop(t);
  const hide = (hidden) =>
    tab.page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  await shows(tab.cell(0, PRICE), "2");
  await Promise.all([
    tab.page.waitForEvent("requestfailed", (request) => request.url().endsWith("/events")),
    hide(true),
  ]);
  await server.api("set", { table: "items", id: ARROW, values: { price: 9 } });
  await hide(false);
  await shows(tab.cell(0, PRICE), "9");
});

test("a lost connection shows, loses no typing, and recovers", async (t) => {
  const server = await serveShop(t);
  const { address, cut, mend } = await cable(t, server);
  const tab = await visit(t, `${address}&table=items`);
  await shows(tab.cell(0, PRICE), "2");
  cut();
  await shows(tab.page.locator(".banner"), /The connection is lost/);
  await server.api("set", { table: "items", id: ARROW, values: { price: 9 } });
  await tab.type(1, PRICE, "55");
  await shows(tab.drafts, /does not answer/);
  mend();
  await shows(tab.light, "Live");
  await shows(tab.page.locator(".banner"), "");
  await shows(tab.cell(0, PRICE), "9");
  await tab.button("Save").click();
  await until(() => server.value("SELECT price FROM items WHERE name = 'bow'"), 55);
});

test("without the token the page asks for the address, also after a restart", async (t) => {
  const server = await serveShop(t);
  const tab = await visit(t, `${server.origin}/#table=items`);
  const give = async (text) => {
    await tab.page.getByLabel("Address").fill(text);
    await tab.press("Enter");
  };
  await give("0".repeat(32));
  await shows(tab.page.locator(".banner b"), "The server refused that token.");
  await give(server.address);
  await shows(tab.cell(0, NAME), "arrow");

  await server.stop();
  await shows(tab.page.locator(".banner p"), /The connection is lost/);
  await tab.page.getByLabel("Address").fill("begun");
  const again = await start(t, TAULA, ["serve", server.file, "--port", server.port]);
  await shows(tab.page.locator(".banner :is(p, b)"), /has been restarted.*printed\.\|$/);
  await tab.rattle(" and ended");
  assert.equal(await tab.page.getByLabel("Address").inputValue(), "begun and ended");
  await tab.type(1, PRICE, "55");
  await shows(tab.drafts.locator("p"), /The page is locked until it is given the server’s address$/);
  await shows(tab.page.locator("main .notice"), "");
  await again.sql("UPDATE items SET price = 5");
  await tab.another(again.address);
  await shows(tab.cell(0, PRICE), "5");

  const stale = await tab.another(`${server.address}&table=kinds`);
  await shows(stale.cell(0, NAME), "tool");
});

test("after a restart on another port the page asks for the address, and takes its view and drafts along", async (t) => {
  const { server, tab } = await openShop(t, "view=sql");
  await tab.page.getByRole("textbox", { name: "SQL" }).fill("SELECT 'é & #1'");
  await tab.page.goto(`${server.origin}/#table=items&sort=price:desc`);
  await shows(tab.cell(0, NAME), "bow");
  await tab.type(0, PRICE, "55", null);
  const again = await serveShop(t); // started first, so that it cannot get the same port
  await server.stop();
  allowOrigin(again.origin);
  await tab.page.getByLabel("Address").click();
  await shows(tab.drafts, /does not answer/);
  await tab.page.getByLabel("Address").fill(again.address);
  await tab.press("Enter");
  await until(() => tab.page.url().replace(/&row=.*/, ""), `${again.origin}/#table=items&sort=price:desc`);
  await shows(tab.light, "Live");
  await tab.button("Save").click();
  await until(() => again.value("SELECT price FROM items WHERE name = 'bow'"), 55);
  await tab.page.getByRole("link", { name: "SQL" }).click();
  await until(() => tab.page.getByRole("textbox", { name: "SQL" }).inputValue(), "SELECT 'é & #1'");

  const planted = encodeURIComponent(JSON.stringify({ sql: "DELETE FROM items", drafts: [] }));
  const linked = await tab.another(`${again.origin}/#view=sql&carried=${planted}`);
  await until(() => linked.page.getByRole("textbox", { name: "SQL" }).inputValue(), "SELECT 'é & #1'");
});

test("the example simulation can be watched and edited while it runs", async (t) => {
  const meadow = await start(t, MEADOW);
  const tab = await visit(t, `${meadow.address}&table=state`);
  await shows(tab.cell(0, 0), "Acorn");
  const energies = String(await tab.column(2));
  await until(async () => String(await tab.column(2)) !== energies, true);

  await tab.page.goto(`${meadow.origin}/#table=animals`);
  await tab.button("Add row").click();
  await shows(tab.panel.getByRole("heading", { level: 2 }), "Newcomer");
  await tab.panel.getByRole("region", { name: "state" }).waitFor(); // the simulation has taken it in
  await tab.press("Control+z");
  await shows(tab.page.locator(".status .count"), "30 rows");

  await tab.page.goto(`${meadow.origin}/#table=rules`);
  await tab.cell(0, 0).getByRole("checkbox", { name: "paused" }).click();
  await until(() => meadow.value("SELECT paused FROM rules"), 1);
  const state = () => meadow.sql("SELECT * FROM state"); // each request is a frame later
  assert.deepEqual(await state(), await state());

  const [[x, y, name]] = await meadow.sql('SELECT x, y, value FROM "meadow:animal"');
  await tab.page.goto(`${meadow.origin}/#grid=meadow`);
  await tab.page.locator("canvas[aria-busy=false]").focus();
  await tab.press(...Array(Math.abs(x - 24)).fill(x < 24 ? "ArrowLeft" : "ArrowRight")); // from the middle
  await tab.press(...Array(Math.abs(y - 16)).fill(y < 16 ? "ArrowUp" : "ArrowDown"), "Enter");
  await shows(tab.panel.getByRole("heading", { level: 2 }), name);
});
