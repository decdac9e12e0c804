// The programs under test, started for one test and stopped after it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { shop } from "./shop.mjs";

assert(process.env.TAULA_BUILD, "TAULA_BUILD must name a build folder; test/inspector/page/run sets it");
export const TAULA = join(process.env.TAULA_BUILD, "lib/cli/taula");
export const MEADOW = join(process.env.TAULA_BUILD, "docs/examples/meadow");

const folder = mkdtempSync(join(tmpdir(), "taula-page-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
let files = 0;

export const scratchFolder = () => mkdtempSync(join(folder, String(files++)));

export function scratchFile(name, content) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

export async function start(t, program, args = []) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  const stop = async () => {
    child.kill();
    assert.deepEqual(await ended, [0, null], `${program} did not stop cleanly`);
  };
  t.after(stop);
  const { value: address } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  assert(address, `${program} printed no address`);
  const { origin, port, hash } = new URL(address);

  async function api(route, body) {
    const headers = { Authorization: `Bearer ${hash.slice("#token=".length)}` };
    const response = await fetch(`${origin}/api/v1/${route}`, {
      headers,
      method: body ? "POST" : "GET",
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    assert.equal(answer.error, undefined);
    return answer;
  }
  const sql = async (text) => (await api("sql", { sql: text })).results[0].rows;
  return { address, origin, port, api, sql, stop, value: async (text) => (await sql(text))[0][0] };
}

/** Serves a database that is given in the text format. */
export async function serve(t, database, ...options) {
  const file = scratchFile("shop.json", JSON.stringify(database));
  return { ...(await start(t, TAULA, ["serve", file, "--port", "0", ...options])), file };
}

export const serveShop = (t, ...options) => serve(t, shop, ...options);
