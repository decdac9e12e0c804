// Line icons on a 16 by 16 square.
import { svg } from "./dom.js";

const paths = {
  record: "M2.5 3.5h11v9h-11zM2.5 6.5h11M6.5 6.5v6",
  attribute: "M2.5 2.5h5l6 6-5 5-6-6zM5.4 5.4h.1",
  resource: "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6",
  event: "M9 2L3.5 9H8l-1 5 5.5-7H8z",
  link: "M6.5 9.5l3-3M7 4.5l1-1a3.1 3.1 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.1 3.1 0 0 1 3.5 8l1-1",
  layer: "M2.5 2.5h11v11h-11zM2.5 6.2h11M2.5 9.8h11M6.2 2.5v11M9.8 2.5v11",
  system: "M4.5 4.5h7v7h-7zM6.5 2v2.5M9.5 2v2.5M6.5 11.5V14M9.5 11.5V14M2 6.5h2.5M2 9.5h2.5M11.5 6.5H14M11.5 9.5H14",
  overview: "M3 13.5v-5M6.3 13.5v-11M9.7 13.5v-8M13 13.5v-3",
  sql: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.4 10.4l3.1 3.1",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  columns: "M2.5 3h11v10h-11zM6.2 3v10M9.8 3v10",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3",
  history: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM8 5v3.2l2 1.3",
  panel: "M2.5 3h11v10h-11zM10 3v10",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  close: "M4 4l8 8M12 4l-8 8",
  check: "M3.5 8.5l3 3 6-7",
  down: "M4.5 6.5L8 10l3.5-3.5",
  earlier: "M8 12.5v-9M4.5 7L8 3.5 11.5 7",
  later: "M8 3.5v9M4.5 9L8 12.5 11.5 9",
  more: "M3 8a.5.5 0 1 0 1 0 .5.5 0 0 0-1 0zM7.5 8a.5.5 0 1 0 1 0 .5.5 0 0 0-1 0zM12 8a.5.5 0 1 0 1 0 .5.5 0 0 0-1 0z",
  settings: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  follow: "M5 11l6-6M6 4.5h5.5V10",
  key: "M5 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM7.5 8H14M12 8v2.5",
  theme: "M13 9.5A5.5 5.5 0 0 1 6.5 3 5.5 5.5 0 1 0 13 9.5z",
  help: "M5.7 6a2.3 2.3 0 1 1 3.5 2C8.4 8.5 8 9 8 10M8 12.6v.1",
  warning: "M8 2.5l6 10.5H2zM8 6.5v3M8 11.2v.1",
  play: "M5 3.5v9l7.5-4.5z",
  pan: "M8 2v12M2 8h12M6.3 3.7L8 2l1.7 1.7M6.3 12.3L8 14l1.7-1.7M3.7 6.3L2 8l1.7 1.7M12.3 6.3L14 8l-1.7 1.7",
  brush: "M2.5 13.5l.8-3.2L11 2.6 13.4 5l-7.7 7.7zM9.5 4.1l2.4 2.4",
  box: "M3 3.5h10v9H3z",
  erase: "M6 13L2.5 9.5l7-7 4 4L7 13zM5.5 6.5l4 4M6 13h7.5",
  pick: "M8 4.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM8 1.5v4M8 10.5v4M1.5 8h4M10.5 8h4",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
};

/** @typedef {keyof typeof paths} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: paths[name] }));

/** @param {string} kind Of a table. */
export const kindIcon = (kind) => icon(kind in paths ? /** @type {IconName} */ (kind) : "system");
