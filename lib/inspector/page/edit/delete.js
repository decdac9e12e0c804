// Deleting entities, after showing what else would go, or what forbids it.
/** @import {Child} from "../ui/dom.js" */
import { commit } from "../model/edits.js";
import { nameOf } from "../model/names.js";
import { clipped, counted, countText } from "../model/values.js";
import { messageOf, post } from "../net/api.js";
import { answers } from "../ui/answers.js";
import { button, entityLink } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h, within } from "../ui/dom.js";
import { characterOf } from "../ui/keys.js";
import { abandonKeys } from "../ui/typeahead.js";
import { tellDone } from "./undo.js";

/** @typedef {{link: string, count: number, edges: {from: string, to: string}[]}} Cut */
/** @typedef {{table: string | null, count: number, ids: string[]}} Loss */
/** @typedef {{grid: string, layer: string, count: number}} Cleared */
/** @typedef {{count: number, allowed: boolean, deleted: Loss[], unlinked: Cut[], forbidden: Cut[], cleared: Cleared[]}} Preview */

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
function consequences({ count, allowed, deleted, unlinked, forbidden, cleared }, ids) {
  const cuts = (/** @type {Cut[]} */ all) =>
    all
      .toSorted((a, b) => b.count - a.count)
      .map(({ link, count: edges, edges: some }) =>
        group(
          link,
          edges,
          some.map(({ from }) => from),
          some.length,
        ),
      );
  if (!allowed) return [section("Forbidden while these refer to it", cuts(forbidden), "forbidden")];
  if (count === ids.length && !unlinked.length && !cleared.length) return [h("p", {}, "Nothing else depends on this.")];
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
      cleared.map(({ grid, layer, count: cells }) => group(`${layer} of ${grid}`, cells, [], cells)),
    ),
  ];
}

/**
 * Call it while keys are held.
 * @param {string[]} ids @param {AbortSignal} abandoned @param {string} [name] Of the only one.
 * @returns {Promise<boolean>} Whether they were deleted.
 */
export async function confirmDelete(ids, abandoned, name = nameOf(ids[0])) {
  const what = ids.length > 1 ? counted(ids.length, "row") : `“${clipped(name, 60)}”`;
  const ask = () => /** @type {Promise<Preview>} */ (post("preview", { ids, limit: 5 }));
  const tally = (/** @type {Preview} */ { count, allowed, unlinked, cleared }) =>
    String([count, allowed, [...unlinked, ...cleared].map((part) => part.count)]);
  let preview = await ask();
  if (abandoned.aborted) return false;
  const early = abandonKeys();
  if (early.includes("Escape")) return false;
  let deleted = false;

  const title = h("h2", { tabindex: -1 });
  const body = h("div", { class: "consequences", onclick: (event) => within(event, "a") && dialog.close() });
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
  const remove = async () => {
    title.focus();
    proceed.disabled = true;
    try {
      // The dialog may have been open for long, and the user has agreed only to what it shows.
      const seen = tally(preview);
      preview = await ask();
      if (tally(preview) !== seen)
        throw new Error("What this affects has changed meanwhile. Look again before you delete.");
      const written = await commit(`Delete ${what}`, [{ op: "delete", ids }]);
      deleted = true;
      dialog.close();
      tellDone(`Deleted ${what}`, written);
    } catch (error) {
      fill(problem, messageOf(error));
      show();
      disarm();
    }
  };
  const cancel = button("Cancel", () => dialog.close());
  const proceed = button("Delete", remove, { look: "danger" });
  const dialog = openDialog("Delete", "sheet", title, body, problem, h("footer", {}, answers(cancel, proceed)));
  dialog.addEventListener("keydown", screenKey);
  show();
  if (early.length) disarm();
  else (preview.allowed ? proceed : cancel).focus();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  return deleted;
}
