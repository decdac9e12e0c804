import { test } from "node:test";
import { shows, until, visit } from "./browser.mjs";
import { serve } from "./server.mjs";
import { id } from "./shop.mjs";

const key = { name: "name", type: "text", key: true };
const item = { type: "ref", target: "items" };
const cave = {
  taula: 1,
  content: [
    {
      table: "items",
      fields: [key],
      rows: ["axe", "bone", "coin"].map((name, index) => ({ $id: id(index + 1), name })),
    },
    {
      table: "monsters",
      fields: [
        key,
        { name: "carries", ...item, list: true },
        {
          name: "drops",
          type: "struct",
          list: true,
          fields: [
            { name: "item", ...item },
            { name: "count", type: "i32" },
          ],
        },
      ],
      rows: [{ $id: id(9), name: "orc", carries: [id(1), id(2)], drops: [{ item: id(2), count: 2 }] }],
    },
  ],
};

test("a list of references is edited as chips, and a list of structs as a table", async (t) => {
  const server = await serve(t, cave);
  const tab = await visit(t, `${server.address}&table=monsters&row=${id(9)}`);
  const stored = (field) => server.value(`SELECT ${field} FROM monsters`);
  await shows(tab.cell(0, 1).locator(".chip"), "axe|bone");
  await tab.select(0, 1);
  await tab.press("Enter");
  await tab.button("Remove item 1", tab.editor).click();
  await tab.page.keyboard.type("co\n");
  await shows(tab.editor.locator(".chip"), "bone|coin");
  await tab.press("Enter");
  await until(() => stored("carries"), '["bone","coin"]');

  await shows(tab.panel.locator(".items td"), "bone|2");
  await tab.panel.locator(".items").click();
  await tab.button("Add item", tab.editor).click();
  await tab.button("item", tab.editor).last().click();
  await tab.editor.getByRole("option", { name: "axe" }).click();
  await tab.press("Tab");
  await tab.page.keyboard.type("5\n");
  await until(() => stored("drops"), '[{"item":"bone","count":2},{"item":"axe","count":5}]');
  await shows(tab.panel.locator(".items td"), "bone|2|axe|5");
});
