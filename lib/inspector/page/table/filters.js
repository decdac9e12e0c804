// A table's filters: the form that makes one, and the chips that show them.
/** @import {Column} from "../types.js" */
import { about, nameOf } from "../model/names.js";
import { currentNames, isNumber, isScalarOf } from "../model/values.js";
import { get, messageOf } from "../net/api.js";
import { button, iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { keymap } from "../ui/keys.js";
import { boxOf, float } from "../ui/popover.js";
import { abandonKeys, holdKeys } from "../ui/typeahead.js";

/** @type {Record<string, string>} */
const TESTS = {
  contains: "contains",
  lacks: "does not contain",
  starts: "starts with",
  is: "is",
  isnt: "is not",
  eq: "is",
  ne: "is not",
  lt: "<",
  le: "≤",
  gt: ">",
  ge: "≥",
  null: "is null",
  set: "is not null",
};

/** @param {Column} column */
const isOrdered = ({ field }) => isNumber(field) || isScalarOf(field, "enum");

/** The first is the default. @param {Column} column */
function testsFor(column) {
  const { field } = column;
  const nulls = field.nullable ? ["null", "set"] : [];
  if (isScalarOf(field, "bool")) return ["eq", ...nulls];
  if (isOrdered(column)) return ["eq", "ne", "lt", "le", "gt", "ge", ...nulls];
  if (isScalarOf(field, "ref")) return ["is", "isnt", "contains", "lacks", "starts", ...nulls];
  return ["contains", "lacks", "starts", "is", "isnt", "eq", "ne", ...nulls];
}

/** @param {Column} column @param {string} test */
function testText(column, test) {
  const isCaseSensitive = ["eq", "ne"].includes(test) && ["is", "eq"].every((one) => testsFor(column).includes(one));
  return isCaseSensitive ? `${TESTS[test]} exactly` : (TESTS[test] ?? test);
}

/** An entity's id reads as its name. @param {Column | undefined} column @param {string} value */
const valueText = (column, value) => (column?.field.type === "ref" && about(value) ? nameOf(value) : value);

/** A path may have colons, so the columns tell where it ends. @param {Column[]} columns @param {string} filter */
function parse(columns, filter) {
  const column = columns
    .filter(({ path }) => filter.startsWith(`${path}:`))
    .sort((a, b) => b.path.length - a.path.length)
    .at(0);
  const [test, ...value] = filter.slice((column?.path.length ?? -1) + 1).split(":");
  return { column, test, value: value.join(":") };
}

/**
 * @typedef {object} Filtered
 * @property {Column[]} columns
 * @property {{query: import("./rows.js").Query}} rows
 * @property {(change: {filter: string[]}) => void} refine
 */

/** @param {Filtered} view @param {DOMRect} anchor @param {Column} first @param {string} [replaced] */
export function openFilter(view, anchor, first, replaced) {
  const { columns } = view;
  const old = replaced === undefined ? undefined : parse(columns, replaced);
  const showValueIfNeeded = () => {
    value.hidden = !takesValue();
  };
  const tests = h("select", { "aria-label": "Test", onchange: showValueIfNeeded });
  const oldText = old && valueText(old.column, old.value);
  const value = h("input", { "aria-label": "Value", placeholder: "Value", list: "filter-values", value: oldText });
  const known = h("datalist", { id: "filter-values" });
  const problem = h("div", { class: "problem", role: "alert" });
  const takesValue = () => !["null", "set"].includes(tests.value);
  const offer = () => {
    const column = columns[fields.selectedIndex];
    const names = isScalarOf(column.field, "bool")
      ? ["true", "false"]
      : currentNames(column.field).map(({ name }) => name);
    const offered = testsFor(column);
    const alike = { eq: "is", ne: "isnt" }[old?.test ?? ""];
    const chosen = offered.find((test) => test === old?.test) ?? alike;
    fill(
      tests,
      offered.map((test) => h("option", { value: test, selected: test === chosen }, testText(column, test))),
    );
    fill(
      known,
      names.map((name) => h("option", { value: name })),
    );
    showValueIfNeeded();
  };
  const fields = h(
    "select",
    { "aria-label": "Column", onchange: offer },
    columns.map((column) => h("option", { selected: column === first }, column.title)),
  );
  const tryFilter = async () => {
    const keepsId = old && value.value === oldText && ["is", "isnt"].includes(tests.value);
    const operand = keepsId ? old.value : value.value;
    const filter = `${columns[fields.selectedIndex].path}:${tests.value}${takesValue() ? `:${operand}` : ""}`;
    const change = { filter: [...view.rows.query.filter.filter((one) => one !== replaced && one !== filter), filter] };
    try {
      await get("rows", { ...view.rows.query, ...change, limit: 1 }); // the server is the judge of a value
    } catch (error) {
      abandonKeys();
      return fill(problem, messageOf(error));
    }
    close();
    view.refine(change);
  };
  const apply = () => holdKeys(tryFilter);
  offer();
  const close = float(
    h(
      "div",
      { class: "filter-form", role: "dialog", "aria-label": "Filter", onkeydown: keymap({ Enter: apply }) },
      h("div", {}, fields, tests, value, known, button("Apply", apply, { look: "primary" })),
      problem,
    ),
    anchor,
  );
  value.select();
  value.focus();
}

/** @param {Filtered} view */
export const filterChips = (view) =>
  view.rows.query.filter.map((filter, _, all) => {
    const { column, test, value } = parse(view.columns, filter);
    return h(
      "span",
      { class: "chip" },
      h(
        "button",
        { onclick: (event) => openFilter(view, boxOf(event), column ?? view.columns[0], filter) },
        column
          ? [h("b", {}, column.title), ` ${testText(column, test)} `, h("b", {}, valueText(column, value))]
          : filter,
      ),
      iconButton("close", "Remove filter", () => view.refine({ filter: all.filter((one) => one !== filter) })),
    );
  });
