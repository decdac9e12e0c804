// Deleting entities, after showing what else would go, or what forbids it.
/** @import {Row} from "../types.js" */
/** @import {Child} from "../ui/dom.js" */
import { commit, inTurn } from "../model/edits.js";
import { nameOf } from "../model/names.js";
import { historyMoved, store } from "../model/store.js";
import { clipped, counted, countText, sameValue } from "../model/values.js";
import { messageOf, post } from "../net/api.js";
import { lookUp } from "../table/rows.js";
import { answers } from "../ui/answers.js";
import { button, entityLink } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h, within } from "../ui/dom.js";
import { characterOf } from "../ui/keys.js";
import { abandonKeys, holdKeys, takeKey } from "../ui/typeahead.js";
import { tellDone } from "./undo.js";

/** @typedef {{link: string, resource?: string, count: number, edges: {from: string, to: string}[]}} Cut */
/** @typedef {{table: string | null, count: number, ids: string[]}} Loss */
/** @typedef {{grid: string, layer: string, resource?: string, count: number}} Cleared */
/**
 * @typedef {{count: number, allowed: boolean, deleted: Loss[], unlinked: Cut[], forbidden: Cut[], cleared: Cleared[]}} Preview
 */

/** @param {string} title @param {number} count @param {string[]} examples @param {number} listed */
const group = (title, count, examples, listed) =>
  h(
    "li",
    {},
    h("div", {}, h("b", {}, title), h("span", {}, countText(count))),
    h(
      "p",
      {},
      [...new Set(examples)].map(entityLink),
      count > listed && h("span", {}, `and ${countText(count - listed)} more`),
    ),
  );

/** @param {string} title @param {Child[]} groups */
const section = (title, groups, look = "") =>
  groups.length > 0 && h("section", { class: look, "aria-label": title }, h("h3", {}, title), h("ul", {}, groups));

/** @param {Preview} preview @param {string[]} ids */
const standsAlone = ({ count, allowed, unlinked, cleared }, ids) =>
  allowed && count === ids.length && !unlinked.length && !cleared.length;

/** @param {Preview} preview @param {string[]} ids */
function consequences(preview, ids) {
  const { count, allowed, deleted, unlinked, forbidden, cleared } = preview;
  const cuts = (/** @type {Cut[]} */ all) =>
    all
      .toSorted((a, b) => b.count - a.count)
      .map(({ link, resource, count: edges, edges: some }) =>
        group(resource ?? link, edges, resource ? [] : some.map(({ from }) => from), some.length),
      );
  if (!allowed) return [section("Forbidden while these refer to it", cuts(forbidden), "forbidden")];
  if (standsAlone(preview, ids)) return [h("p", {}, "Nothing else depends on this.")];
  const losses = deleted.map((loss) => group(loss.table ?? "entities", loss.count, loss.ids, loss.ids.length));
  return [
    count > ids.length && section(`Deletes ${counted(count, "row")} in all`, losses),
    section(
      `Breaks ${counted(
        unlinked.reduce((sum, cut) => sum + cut.count, 0),
        "reference",
      )}`,
      cuts(unlinked),
    ),
    section(
      "Clears cells",
      cleared.map(({ grid, layer, resource, count: cells }) =>
        group(resource ?? `${layer} of ${grid}`, cells, [], cells),
      ),
    ),
  ];
}

/**
 * Names the first field that differs, if any does.
 * @param {string} table @param {Map<string, Row>} before @param {Map<string, Row>} after
 */
function firstChange(table, before, after) {
  for (const [id, row] of after) {
    const at = row.values.findIndex((value, index) => !sameValue(value, before.get(id)?.values[index]));
    if (at >= 0) return `${store.tables.get(table)?.fields[at]?.name} of ${clipped(row.name ?? nameOf(id), 40)}`;
  }
  return undefined;
}

/**
 * Call it while keys are held.
 * @param {string | null | undefined} table That of the entities' records.
 * @param {string[]} ids @param {AbortSignal} abandoned @param {string} [name] Of the only one.
 * @returns {Promise<boolean>} Whether they were deleted.
 */
export async function confirmDelete(table, ids, abandoned, name = nameOf(ids[0])) {
  const what = ids.length > 1 ? counted(ids.length, "row") : `“${clipped(name, 60)}”`;
  const ask = () => /** @type {Promise<Preview>} */ (post("preview", { ids, limit: 5 }));
  const tally = (/** @type {Preview} */ { count, allowed, unlinked, cleared }) =>
    String([count, allowed, [...unlinked, ...cleared].map((part) => part.count)]);
  const read = async () => (table ? lookUp(table, ids) : new Map());
  const destroy = async () => tellDone(`Deleted ${what}`, await commit(`Delete ${what}`, [{ op: "delete", ids }]));
  let [preview, rows] = await inTurn(() => Promise.all([ask(), read()]));
  if (abandoned.aborted) return false;
  // An Enter that was typed before the question appeared answers it, unless something else would be affected.
  if (standsAlone(preview, ids) && takeKey("Enter")) {
    await destroy();
    return true;
  }
  const early = abandonKeys();
  if (early.includes("Escape")) return false;
  let deleted = false;
  // Every edit and every new version of the file moves the history. What a running program writes each frame does not.
  let edited = false;

  const title = h("h2", { tabindex: -1 });
  const body = h("div", {
    class: "consequences",
    onclick: (event) => {
      if (within(event, "a")) dialog.close();
    },
  });
  const problem = h("div", { class: "problem", role: "alert" });
  const show = () => {
    fill(title, preview.allowed ? `Delete ${what}?` : `${what} cannot be deleted`);
    fill(body, consequences(preview, ids));
    proceed.disabled = !preview.allowed;
  };
  // Enter confirms only as the very next key. Someone who goes on typing has not seen the question.
  let armed = true;
  const disarm = () => {
    armed = false;
    title.focus();
  };
  const screenKey = (/** @type {KeyboardEvent} */ event) => {
    const isStray = characterOf(event) !== undefined || (event.key === "Enter" && event.repeat);
    if (!isStray && (armed || event.key !== "Tab" || within(event, ".answers"))) return;
    if (event.key === " " && !armed && within(event, ".answers")) return;
    event.preventDefault();
    disarm();
  };
  // The dialog may have been open for long, and the user has agreed only to what was there when it was shown.
  const mustBeAsShown = async () => {
    const seen = tally(preview);
    const seenRows = rows;
    [preview, rows] = await Promise.all([ask(), read()]);
    const change = edited && table && firstChange(table, seenRows, rows);
    edited = false;
    if (change) throw new Error(`The ${change} has been changed meanwhile. Look again before you delete.`);
    if (tally(preview) !== seen)
      throw new Error("What this affects has changed meanwhile. Look again before you delete.");
  };
  // Keys wait, since they are for the row that comes after.
  const remove = () =>
    holdKeys(async () => {
      title.focus();
      proceed.disabled = true;
      try {
        await mustBeAsShown();
        await destroy();
        deleted = true;
        dialog.close();
        await closed;
      } catch (error) {
        abandonKeys();
        fill(problem, messageOf(error));
        show();
        disarm();
      }
    });
  const cancel = button("Cancel", () => dialog.close());
  const proceed = button("Delete", remove, { look: "danger" });
  const dialog = openDialog("Delete", "sheet", title, body, problem, h("footer", {}, answers(cancel, proceed)));
  const closed = new Promise((resolve) => dialog.addEventListener("close", resolve));
  const lifetime = new AbortController();
  historyMoved.on(() => {
    edited = true;
  }, lifetime.signal);
  dialog.addEventListener("keydown", screenKey);
  show();
  if (early.length) disarm();
  else if (preview.allowed) proceed.focus();
  else cancel.focus();
  await closed;
  lifetime.abort();
  return deleted;
}
