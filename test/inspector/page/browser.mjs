// Chromium, and the page as a user meets it.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { serveShop } from "./server.mjs";

const PATIENCE = 30_000;
const { chromium } = createRequire(new URL("../../../lib/inspector/", import.meta.url))("playwright-core");
const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "chromium-headless-shell"))
  .find(existsSync);
assert(executablePath, "chromium-headless-shell is not on PATH");
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu"],
  ignoreDefaultArgs: ["--hide-scrollbars"],
});
after(() => browser.close());

/** Waits until `read` gives what is expected, or text that matches it. */
export async function until(read, expected) {
  const matches = (value) => (expected instanceof RegExp ? expected.test(value) : isDeepStrictEqual(value, expected));
  const limit = Date.now() + PATIENCE;
  let value = await read();
  for (; !matches(value) && Date.now() < limit; value = await read()) await setTimeout(15);
  if (expected instanceof RegExp) assert.match(value, expected);
  else assert.deepEqual(value, expected);
}

export const shows = (locator, expected) => until(async () => (await locator.allTextContents()).join("|"), expected);

class Tab {
  constructor(page) {
    this.page = page;
    this.editor = page.locator(".editor");
    this.panel = page.locator(".panel");
    this.dialog = page.locator("dialog");
    this.toast = page.locator(".toast p");
    this.light = page.getByRole("status", { name: "Connection" });
  }

  /** Both count from 0. */
  cell(row, column) {
    return this.page.locator(`[aria-rowindex="${row + 2}"]:not([hidden]) [tabulator-field="c${column + 1}"]`);
  }

  /** A column's texts, from the top down. */
  column(column) {
    return this.page
      .locator(".tabulator-row:not([hidden])")
      .evaluateAll(
        (rows, number) =>
          rows.sort((a, b) => a.ariaRowIndex - b.ariaRowIndex).map((row) => row.children[number + 1].textContent),
        column,
      );
  }

  button(name, scope = this.page) {
    return scope.getByRole("button", { name, exact: true });
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async select(row, column, modifiers = []) {
    await this.cell(row, column).click({ position: { x: 4, y: 4 }, modifiers });
  }

  /** Types over a cell, as in a spreadsheet. */
  async type(row, column, text, ending = "Enter") {
    await this.select(row, column);
    await this.page.keyboard.type(text);
    if (ending) await this.press(ending);
  }

  async copy() {
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.press("Control+c");
    await until(() => this.page.evaluate(async () => (await navigator.clipboard.readText()) !== ""), true);
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  async paste(text) {
    await this.page.evaluate((given) => navigator.clipboard.writeText(given), text);
    await this.press("Control+v");
  }

  /** Another tab of the same browser. */
  async another(address) {
    const page = await context.newPage();
    await page.goto(address);
    return new Tab(page);
  }
}

// Opening a window costs more than most tests do, so they share one. Each server is an origin of its own.
const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
const home = await context.newPage();
const faults = [];
let origin = "";
context.setDefaultTimeout(PATIENCE);
context.on("weberror", (error) => faults.push(error.error().stack));
context.on("console", (message) => message.text().startsWith("Failed to load resource") || faults.push(message.text()));
context.on("dialog", (dialog) => (dialog.type() === "beforeunload" || faults.push(dialog.type())) && dialog.accept());
context.on("request", (request) => request.url().startsWith(origin) || faults.push(request.url()));

/** Any exception, breach of the content policy, native dialog or request to another origin fails the test. */
export async function visit(t, address, viewport = { width: 1600, height: 600 }) {
  origin = new URL(address).origin;
  t.after(async () => {
    for (const page of context.pages()) if (page !== home) await page.close();
    await home.evaluate(() => localStorage.clear()); // a later server may get the same port
    await home.goto("about:blank");
    assert.deepEqual(faults.splice(0), []);
  });
  await home.setViewportSize(viewport);
  await home.goto(address);
  return new Tab(home);
}

export async function openShop(t, place = "table=items", ...options) {
  const server = await serveShop(t, ...options);
  return { server, tab: await visit(t, `${server.address}&${place}`) };
}

/** The columns of the shop's items. */
export const [NAME, PRICE, SOLD, RARITY, KIND, NOTE, STOCK, TRAITS, EXTRA, CODES, SIZE_X] = Array(11).keys();
