// Which figures each table of the manual shows.

/** @import { Reports, Table } from "./reports.mjs" */

const MILLION = "1,000,000 rows of 16 bytes";
const QUERIES = "100,000 entities";
const SMALL_PAGES = `${MILLION}, small pages`;
const WRITES = "Writes: 100,000 entities";
const LINKS = "100,000 entities with 8 edges";
const SCENE = "Transforms of 100,000 nodes, in";
const PAUSES = "The longest call (us), up to";
const STORE = "1,000,000 rows with fields";

/** What the chart shows: a label, the peer's name, and where the figure is. The README has those that are marked. */
const HEADLINES = /** @type {const} */ ([
  ["Insert 1,000,000 rows, on equal pages", "Boost's flat map", SMALL_PAGES, "insert", "Boost", true],
  ["Get one of them", "Boost's flat map", MILLION, "get (ns)", "Boost", true],
  ["Get one of them", "unordered_dense", MILLION, "get (ns)", "unordered_dense", true],
  ["Look for one that is absent", "Boost's flat map", MILLION, "miss (ns)", "Boost", false],
  ["Get many at once", "Boost's flat map", MILLION, "batched get", "Boost", true],
  ["Remove them", "Boost's flat map", MILLION, "remove", "Boost", false],
  ["Iterate them", "Boost's flat map", MILLION, "iterate", "Boost", true],
  ["A two-term query on 100,000 entities", "an EnTT owning group", QUERIES, "iterate, packed", "EnTT group", true],
  ["A frame of 100 changes and that query", "an EnTT owning group", QUERIES, "frame:", "EnTT group", false],
  ["Add or remove an attribute", "an EnTT view", QUERIES, "add or remove", "EnTT view", true],
  ["Set an observed row", "an EnTT signal", QUERIES, "observed set", "EnTT view", false],
  ["Get a row through a kept handle", "EnTT's own handles", WRITES, "get through", "EnTT on its own handles", true],
  ["Spawn entities with three attributes", "EnTT behind a map", WRITES, "spawn with", "EnTT behind a map", true],
  ["Spawn them in batches", "EnTT's own handles", WRITES, "spawn in", "EnTT on its own handles", false],
  ["Add an edge", "SQLite", LINKS, "link add", "SQLite", false],
  ["Walk an entity's edges", "SQLite", LINKS, "walk the targets, never", "SQLite", false],
  ["Find one of 1,000,000 rows by a text", "SQLite", STORE, "find a row", "SQLite", true],
  ["Commit one row, with undo", "SQLite in memory", STORE, "one-row commit with undo", "SQLite", true],
  ["Load them, indexed", "SQLite", STORE, "load into", "SQLite", false],
  ["Get a random tile", "a flat array", "8192 by", "random get", "flat array", false],
  ["Import PokeAPI with its references", "the sqlite3 shell", "Import", "", "sqlite3 over Taula", true],
]);

/** @param {Reports} reports */
export function headlines(reports) {
  return HEADLINES.map(([label, peer, title, work, column, inReadme]) => ({
    label,
    peer,
    ratio: reports.cell(title, work, column),
    inReadme,
  }));
}

/**
 * A column for each report: Taula's figure, and in brackets those of the peers.
 * @param {Reports} reports
 * @param {Record<string, string>} titles By heading.
 * @returns {Table}
 */
function across(reports, titles) {
  const tables = Object.values(titles).map((title) => reports.table(title));
  const rows = tables[0].slice(1).map(([work]) => {
    const cells = tables.map((table) => {
      const [, ours = "", ...others] = table.find(([name]) => name === work) ?? [];
      const peers = others.filter(Boolean).join(" / ");
      return peers ? `${ours} (${peers})` : ours;
    });
    return [work, ...cells];
  });
  return [["Work", ...Object.keys(titles)], ...rows];
}

/**
 * @param {Reports} reports
 * @returns {Table}
 */
function tableSizes(reports) {
  const works = ["insert", "get", "miss", "batched get", "remove", "iterate", "churn", "worst single insert"];
  const titles = ["10,000", "100,000", "1,000,000", "10,000,000"]
    .flatMap((rows) => [`${rows} rows of 16 bytes`, `${rows} rows of 64 bytes`])
    .filter((title) => title !== MILLION)
    .concat(`${MILLION}, small pages`, `${MILLION}, huge pages`);
  const rows = titles.map((title) => [
    title.replace(" rows of ", " x ").replace(" bytes", ""),
    ...works.map((work) =>
      ["unordered_dense", "Boost"].map((peer) => reports.cell(title, work, peer).slice(0, -1)).join(" / "),
    ),
    reports.cell(title, "bytes a row", "Taula"),
  ]);
  return [["Rows x bytes", ...works, "our bytes a row"], ...rows];
}

/**
 * @param {string[]} sizes
 * @param {string} unit
 * @param {(size: string) => string} titleOf
 */
const bySize = (sizes, unit, titleOf) => Object.fromEntries(sizes.map((size) => [`${size} ${unit}`, titleOf(size)]));

/**
 * The tables, by the names that the pages give in `<!-- figures: NAME -->`.
 * @param {Reports} reports
 * @returns {Record<string, Table>}
 */
export function layouts(reports) {
  return {
    headlines: [
      ["Work", "Against", "Its time over ours"],
      ...headlines(reports).flatMap(({ label, peer, ratio, inReadme }) => (inReadme ? [[label, peer, ratio]] : [])),
    ],
    machine: reports.table("Machine"),
    table: reports.table(MILLION),
    "table sizes": tableSizes(reports),
    queries: reports.table(QUERIES),
    "query sizes": across(
      reports,
      bySize(["10,000", "1,000,000"], "entities", (size) => `${size} entities`),
    ),
    writes: reports.table(WRITES),
    "more writes": reports.table("Writes: 1,000,000 entities"),
    scene: across(reports, {
      "trees of 20": `${SCENE} trees of 20`,
      "the same, in 8 groups": `${SCENE} trees of 20, with`,
      "trees of 1,000": `${SCENE} trees of 1,000`,
      "one chain": `${SCENE} one chain`,
    }),
    terms: across(
      reports,
      bySize(["100,000", "1,000,000"], "entities", (size) => `A frame that changes 1% of ${size} entities`),
    ),
    growth: reports.table("Growth"),
    pauses: across(reports, {
      "1,000,000 rows": `${PAUSES} 1,000,000 rows`,
      "10,000,000 rows": `${PAUSES} 10,000,000 rows`,
      "1,000,000, small pages": `${PAUSES} 1,000,000 rows, small pages`,
      "10,000,000, small pages": `${PAUSES} 10,000,000 rows, small pages`,
    }),
    links: across(
      reports,
      bySize(["10,000", "100,000", "1,000,000"], "entities", (size) => `${size} entities with 8 edges`),
    ),
    store: across(
      reports,
      bySize(["10,000", "1,000,000", "10,000,000"], "rows", (size) => `${size} rows with fields`),
    ),
    grids: across(reports, { "1024 x 1024": "1024 by", "8192 x 8192": "8192 by" }),
    sql: reports.table("SQL: 100,000 items"),
    import: reports.table("Import"),
    workbooks: reports.table("Workbooks"),
    commands: reports.table("Other commands"),
    idle: reports.table("An idle poll"),
    pages: across(
      reports,
      bySize(["1,000", "1,000,000"], "rows", (size) => `Polls for pages of 100 among ${size} rows`),
    ),
    followers: across(
      reports,
      bySize(["10,000", "100"], "changes a frame", (size) => `50 clients follow ${size} changes`),
    ),
  };
}
