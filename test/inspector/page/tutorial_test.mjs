// The second half of docs/tutorial.md: its steps in the page, and then its own C program on the result.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { shows, until, visit } from "./browser.mjs";
import { scratchFolder, start, TAULA } from "./server.mjs";

const root = fileURLToPath(new URL("../../..", import.meta.url));

async function newTable(tab, name) {
  await tab.button("New table").last().click();
  await tab.control("Name").fill(name);
  await tab.confirm("Create");
  await shows(tab.page.locator("main h1"), name);
}

async function addColumn(tab, name, type, describe) {
  await tab.button("Add column").click();
  await tab.control("Name").fill(name);
  await tab.control("Type").selectOption(type);
  await describe?.();
  await tab.confirm("Add column");
}

async function addRow(tab, keys) {
  await tab.button("Add row").click();
  await tab.rattle(keys);
  await shows(tab.typeahead, "");
}

async function addDrops(tab, row, drops) {
  await tab.select(row, 3);
  await tab.press("Enter");
  for (const [item, chance] of drops) {
    await tab.button("Add item", tab.editor).click();
    await tab.button("item", tab.editor).last().click();
    await tab.editor.getByRole("option", { name: item }).click();
    await tab.editor.getByLabel("chance").last().fill(chance);
  }
  await tab.press("Control+Enter");
  await shows(tab.cell(row, 3), new RegExp(drops.map(([item]) => item).join(".*")));
}

/** What the tutorial's program prints, and what the tutorial says that it prints. */
function runProgram(folder) {
  const tutorial = readFileSync(join(root, "docs/tutorial.md"), "utf8");
  const [, source, expected] = /```c bestiary\.c\n(.*?)```.*?```text\n(.*?)```/s.exec(tutorial);
  const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });
  const libraries = [join(process.env.TAULA_BUILD, "lib/libtaula.a"), "-lxxhash", "-lm", "-pthread"];
  writeFileSync(join(folder, "bestiary.c"), source);
  writeFileSync(join(folder, "dungeon.h"), run(TAULA, "header", "dungeon.taula"));
  run("cc", "-Wall", "-Werror", "bestiary.c", `-I${join(root, "include")}`, ...libraries, "-o", "bestiary");
  return [run(join(folder, "bestiary")), expected];
}

test("from no file, the page makes items and monsters that a C program reads", async (t) => {
  const folder = scratchFolder();
  const server = await start(t, TAULA, ["serve", join(folder, "dungeon.taula"), "--port", "0"]);
  const tab = await visit(t, server.address, { width: 1400, height: 800 });
  await shows(tab.page.locator(".welcome strong"), "This database is empty");

  await newTable(tab, "items");
  await addColumn(tab, "price", "i32");
  for (const keys of ["bone\t2\n", "coin\t1\n", "fang\t15\n"]) await addRow(tab, keys);
  await until(() => tab.column(1), ["2", "1", "15"]);

  await newTable(tab, "monsters");
  await addColumn(tab, "kind", "enum", async () => {
    await tab.control("Name of a value").click();
    await tab.rattle("beast\nundead");
  });
  await addColumn(tab, "hp", "i32", async () => {
    await tab.control("Least").fill("1");
    await tab.control("Most").fill("999");
    await tab.control("Default").fill("10");
  });
  await addColumn(tab, "drops", "struct", async () => {
    await tab.control("List").check();
    await tab.button("Add member").click();
    await tab.rattle("item");
    await tab.control("Member’s type").selectOption("ref");
    await tab.control("Target").selectOption("items");
    await tab.button("Add member").click();
    await tab.rattle("chance");
    await tab.control("Member’s type").last().selectOption("f32");
  });
  for (const keys of ["wolf\tbeast\t30\n", "skeleton\tundead\t12\n"]) await addRow(tab, keys);
  await until(() => tab.column(2), ["30", "12"]);
  await addDrops(tab, 0, [["fang", "0.5"]]);
  await addDrops(tab, 1, [
    ["bone", "1"],
    ["coin", "0.25"],
  ]);

  await tab.columnMenu("hp", "Edit column");
  await tab.rattle("health\n");
  await shows(tab.headings, "name|kind|health|drops");
  await tab.columnMenu("kind", "Drop column");
  await shows(tab.outcome, /This removes 2 values/);
  await tab.confirm("Drop");
  await shows(tab.headings, "name|health|drops");
  await tab.press("Control+z");
  await shows(tab.headings, "name|kind|health|drops");
  await until(() => tab.column(1), ["beast", "undead"]);

  await server.stop();
  assert.equal(...runProgram(folder));
});
