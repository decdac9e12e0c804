import { test } from "node:test";
import { shows, until, visit } from "./browser.mjs";
import { serve } from "./server.mjs";
import { id } from "./shop.mjs";

const workshop = {
  taula: 2,
  content: [
    {
      table: "items",
      fields: [{ name: "name", type: "text", key: true }],
      rows: ["axe", "wood"].map((name, index) => ({ $id: id(index + 1), name })),
    },
    {
      link: "needs",
      fields: [{ name: "count", type: "i32" }],
      edges: [{ from: id(1), to: id(2), data: { count: 2 } }],
    },
  ],
};

test("the fields of an edge are edited in the link's table", async (t) => {
  const server = await serve(t, workshop);
  const tab = await visit(t, `${server.address}&table=${encodeURIComponent("$link:needs")}`);
  await shows(tab.cell(0, 2), "2");
  await tab.select(0, 2);
  await tab.page.keyboard.type("5\n");
  await until(() => server.value("SELECT count FROM needs"), 5);
  await shows(tab.cell(0, 2), "5");
});
