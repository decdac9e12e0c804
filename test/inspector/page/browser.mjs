// The browser that TAULA_BROWSER names, and the page as a user meets it.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium, firefox } from "playwright-core";
import { serveShop } from "./server.mjs";

const PATIENCE = 30_000;
const KEY_GAP = 25; // milliseconds: the bursts of a very fast typist

function findProgram(name) {
  const path = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
  assert(path, `${name} is not on PATH`);
  return path;
}

const BROWSERS = {
  chromium: {
    launch: () =>
      chromium.launch({
        executablePath: findProgram("chromium-headless-shell"),
        args: [
          "--disable-gpu",
          // Fewer processes make each page load cheaper.
          "--in-process-gpu",
          "--enable-features=NetworkServiceInProcess2",
          "--renderer-process-limit=1",
          "--disable-site-isolation-trials",
        ],
        ignoreDefaultArgs: ["--hide-scrollbars"],
      }),
    permissions: ["clipboard-read", "clipboard-write"],
  },
  // This channel drives a stock Firefox through WebDriver BiDi. Playwright 1.65 and later send a command that
  // Firefox ESR 153 lacks, which is why package.json stays before that.
  firefox: {
    launch: () =>
      firefox.launch({
        channel: "moz-firefox",
        executablePath: findProgram("firefox-esr"),
        firefoxUserPrefs: {
          "dom.events.testing.asyncClipboard": true,
          // Otherwise each server, being an origin of its own, costs a process.
          "fission.autostart": false,
          "dom.ipc.processCount": 1,
          "dom.ipc.keepProcessesAlive.web": 1,
          "dom.ipc.processPrelaunch.enabled": false,
          "browser.newtab.preload": false,
          "browser.tabs.remote.useCrossOriginOpenerPolicy": false,
          // Work that the browser does for its own window.
          "browser.chrome.site_icons": false,
          "places.history.enabled": false,
          "ui.caretBlinkTime": 0,
          "ui.prefersReducedMotion": 1,
        },
      }),
  },
};
const browserName = process.env.TAULA_BROWSER ?? "chromium";
const { launch, permissions } = BROWSERS[browserName];
const browser = await launch();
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
    this.drafts = page.locator(".draft");
    this.typeahead = page.locator(".typeahead");
    this.cursor = page.locator(".cursor");
    this.headings = page.locator(".heading b");
    this.outcome = page.locator(".outcome");
    this.light = page.getByRole("status", { name: "Connection" });
  }

  /** Both count from 0. */
  cell(row, column) {
    return this.page.locator(`[aria-rowindex="${row + 2}"]:not([hidden]) > :nth-child(${column + 2})`);
  }

  /** A column's texts, from the top down. */
  column(column) {
    return this.page
      .locator(".grid-row:not([hidden])")
      .evaluateAll(
        (rows, number) =>
          rows.sort((a, b) => a.ariaRowIndex - b.ariaRowIndex).map((row) => row.children[number + 1].textContent),
        column,
      );
  }

  button(name, scope = this.page) {
    return scope.getByRole("button", { name, exact: true });
  }

  /** A control of the open dialog. */
  control(label) {
    return this.dialog.getByLabel(label, { exact: true }).filter({ visible: true });
  }

  /** Presses the dialog's button, and waits for the dialog to go. */
  async confirm(name) {
    await this.button(name, this.dialog).click();
    await this.dialog.waitFor({ state: "detached" });
  }

  /** Chooses from the menu of a column's heading. */
  async columnMenu(title, command) {
    await this.headings.getByText(title, { exact: true }).click({ button: "right" });
    await this.page.getByRole("menuitem", { name: command }).click();
  }

  /** Firefox's driver sends two single clicks, so there the second one's events are made here. */
  async doubleClick(locator) {
    if (browserName !== "firefox") return locator.dblclick();
    const element = await locator.elementHandle();
    await element.click();
    for (const type of ["click", "dblclick"]) await element.dispatchEvent(type, { detail: 2 });
  }

  async press(...keys) {
    if (keys.includes("F8")) await this.page.bringToFront(); // Firefox lets keys press a button only there
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Types on without waiting for the page. A newline is Enter, and a tab is Tab. */
  async rattle(text) {
    for (const character of text)
      await this.page.keyboard.press({ "\n": "Enter", "\t": "Tab" }[character] ?? character, { delay: KEY_GAP });
  }

  /**
   * Keeps requests from the server until the function that it gives is called, so that a test sets their order. It is
   * done in the page, since the driver's own interception may start a moment late.
   */
  async delay(pattern) {
    await this.page.evaluate((source) => {
      const send = fetch;
      const { promise, resolve } = Promise.withResolvers();
      window.delayed = { count: 0, release: resolve };
      window.fetch = async (url, init) => {
        if (new RegExp(source).test(url)) {
          window.delayed.count++;
          await promise;
        }
        return send(url, init);
      };
    }, pattern.source);
    return () => this.page.evaluate(() => window.delayed.release());
  }

  delayedRequests() {
    return this.page.evaluate(() => window.delayed.count);
  }

  async select(row, column, modifiers = []) {
    await this.page.locator(".grid-row:not([hidden], .waiting)").first().waitFor();
    await this.cell(row, column).click({ position: { x: 4, y: 4 }, modifiers });
  }

  /** Types over a cell, as in a spreadsheet. */
  async type(row, column, text, ending = "Enter") {
    await this.select(row, column);
    await this.rattle(text);
    if (ending) await this.press(ending);
  }

  async copy(key = "Control+c") {
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.press(key);
    await until(() => this.page.evaluate(async () => (await navigator.clipboard.readText()) !== ""), true);
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  async paste(text) {
    await this.page.evaluate((given) => navigator.clipboard.writeText(given), text);
    await this.press("Control+v");
  }

  /** Another tab of the same browser. */
  async another(address) {
    const page =
      context.pages().find((one) => one !== home && one.url() === "about:blank") ?? (await context.newPage());
    await page.goto(address);
    return new Tab(page);
  }
}

// Opening a window costs more than most tests do, so they share them. Each server is an origin of its own.
const context = await browser.newContext({ permissions });
const home = await context.newPage();
const faults = [];
// The servers of all the tests so far. The last request of one test may be reported after the next has begun.
const origins = [];
context.setDefaultTimeout(PATIENCE);
context.on("weberror", (error) => faults.push(error.error().stack));
context.on("console", (message) => message.text().startsWith("Failed to load resource") || faults.push(message.text()));
context.on("dialog", (dialog) => (dialog.type() === "beforeunload" || faults.push(dialog.type())) && dialog.accept());
context.on("request", (request) => origins.includes(new URL(request.url()).origin) || faults.push(request.url()));

/** A later server may get the same port, so nothing stays in storage. The page itself stores things as it is left. */
async function leave(page) {
  await page.evaluate(() =>
    addEventListener("pagehide", () => [localStorage, sessionStorage].forEach((one) => one.clear())),
  );
  await page.goto("about:blank");
}

/** Any exception, breach of the content policy, native dialog or request to another origin fails the test. */
export async function visit(t, address, viewport = { width: 1600, height: 600 }) {
  origins.push(new URL(address).origin);
  t.after(async () => {
    for (const page of context.pages().filter((one) => one.url() !== "about:blank")) await leave(page);
    assert.deepEqual(faults.splice(0), []);
  });
  await home.setViewportSize(viewport);
  await home.bringToFront();
  await home.goto(address);
  return new Tab(home);
}

/** Lets the page go to another server of the same test. */
export const allowOrigin = (origin) => origins.push(origin);

/** The shop in two tabs, as two people would have it. */
export async function openTwice(t, place = "table=items") {
  const { server, tab: mine } = await openShop(t, place);
  await shows(mine.light, "Live");
  const theirs = await mine.another(`${server.origin}/#${place}`);
  await shows(theirs.light, "Live");
  return { server, mine, theirs };
}

export async function openShop(t, place = "table=items", ...options) {
  const server = await serveShop(t, ...options);
  return { server, tab: await visit(t, `${server.address}&${place}`) };
}

/** The columns of the shop's items. */
export const [NAME, PRICE, SOLD, RARITY, KIND, NOTE, STOCK, TRAITS, EXTRA, CODES, SIZE_X] = Array(11).keys();
