// Writes the page's files as C.
// usage: node embed.js OUTPUT DEPFILE FOLDER [URL_PATH=FILE]...
// It takes every file under FOLDER whose kind is in TYPES, but for hidden ones.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";

const TYPES = new Map([
  [".css", "text/css; charset=utf-8"],
  [".html", "text/html; charset=utf-8"],
  [".js", "text/javascript; charset=utf-8"],
  [".svg", "image/svg+xml"],
  [".txt", "text/plain; charset=utf-8"],
]);

const [output, depfile, page, ...extras] = process.argv.slice(2);
const files = new Map(extras.map((extra) => /^([^=]*)=(.*)$/s.exec(extra).slice(1)));
const folders = [];

function gather(folder, prefix) {
  folders.push(folder);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.name.startsWith(".")) continue;
    if (entry.isDirectory()) gather(join(folder, entry.name), `${prefix}${entry.name}/`);
    else if (TYPES.has(extname(entry.name))) files.set(prefix + entry.name, join(folder, entry.name));
  }
}
gather(page, "");

const lines = ['#include "inspector/http/http.h"'];
const rows = [...files.keys()].sort().map((name, number) => {
  const bytes = readFileSync(files.get(name));
  lines.push(`static const unsigned char file${number}[] = {`);
  for (let at = 0; at < bytes.length; at += 32) lines.push(`${bytes.subarray(at, at + 32).join()},`);
  lines.push("0};");
  return `{"/${name}", "${TYPES.get(extname(name))}", file${number}, ${bytes.length}},`;
});
writeFileSync(output, [...lines, "const tli_page_file tli_page_files[] = {", ...rows, "{0}};", ""].join("\n"));

// The folders are listed so that a new file is noticed.
const [target, ...sources] = [output, ...folders, ...files.values()].map((path) => path.replaceAll(" ", "\\ "));
writeFileSync(depfile, `${target}: ${sources.join(" ")}\n`);
