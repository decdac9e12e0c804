import { test } from "node:test";
import { shows, until, visit } from "./browser.mjs";
import { serve } from "./server.mjs";

const id = (number) => `00000000-0000-4000-8000-00000000000${number}`;
const mobs = {
  table: "mobs",
  fields: [
    { name: "name", type: "text", key: true },
    { name: "title", type: "text", required: true },
    { name: "hp", type: "i32", min: 1, max: 99, default: 1 },
  ],
  rows: [
    { name: "bat", title: "Bat", hp: 2, $id: id(1) },
    { name: "orc", title: "Orc", hp: 500, $id: id(2) },
  ],
};

test("the problems follow the edits, and lead to their cells", async (t) => {
  const server = await serve(t, { taula: 1, content: [mobs] });
  const tab = await visit(t, server.address);
  const messages = tab.panel.locator(".problems li p");
  await shows(tab.light, "Live");
  await tab.button("Problems").click();
  await shows(messages, "500 is outside the range 1 to 99");

  await messages.click();
  await shows(tab.cursor, "500");
  await tab.rattle("50\n");
  await shows(tab.panel.locator(".notice strong"), "No problems");

  const weak = "SELECT _id, 'hp' field, 'too weak' message FROM mobs WHERE hp = 2";
  await server.api("sql", { sql: 'INSERT INTO "$checks" VALUES (?, ?)', params: ["weak", weak] });
  await until(async () => {
    // A busy machine may make even this check too slow to run unasked.
    if (await tab.button("Run now").isVisible()) await tab.button("Run now").click();
    return messages.allTextContents();
  }, ["too weak"]);
  await messages.click();
  await shows(tab.cursor, "2");
  await server.api("sql", { sql: 'DELETE FROM "$checks"' });

  await server.api("create", { table: "mobs" });
  await shows(messages, "the key is null|a value is required");
});
