// The values that break a rule, and what the stored checks find. A click goes to the cell.
import { throttled } from "../model/pace.js";
import { hrefOf } from "../model/route.js";
import { changed } from "../model/store.js";
import { counted, countText } from "../model/values.js";
import { get, isDisconnected, messageOf } from "../net/api.js";
import { button, entityName, loading, notice } from "../ui/controls.js";
import { fill, h, refill } from "../ui/dom.js";
import { attempt } from "../ui/toast.js";

/**
 * @typedef {object} Problem
 * @property {string | null} table
 * @property {string | null} id
 * @property {string | null} field
 * @property {string} message
 * @property {string} [check]
 */
/** @typedef {{problems: Problem[], total: number, unfinished: string[], names: unknown}} Answer */

const LIMIT = 200;
// A check holds the program up while it runs. One that takes longer than this runs only on request.
const LIVE_CHECK_MS = 8;

/** @param {Problem} problem */
function entry({ table, id, field, message, check }) {
  const place = [[table, field].filter(Boolean).join("."), check && `check ${check}`].filter(Boolean).join(" · ");
  const parts = [h("div", {}, id && entityName(id), h("small", {}, place)), h("p", {}, message)];
  if (!table) return h("li", {}, h("div", {}, parts));
  return h("li", {}, h("a", { href: hrefOf({ table, row: id ?? undefined, column: field ?? undefined }) }, parts));
}

/** @param {Answer} answer */
function summary({ problems, total, unfinished }) {
  if (!total && !unfinished.length)
    return notice("No problems", "Values that break a rule or a check are listed here.");
  const cut = total > problems.length ? `, of which these are the first ${countText(problems.length)}` : "";
  return h("h2", {}, `${unfinished.length ? "At least " : ""}${counted(total, "problem")}${cut}`);
}

/** @param {Answer} answer @param {boolean} full Whether the checks have had all the time that SQL may have. */
function slowText({ unfinished }, full) {
  const why = full ? "Too slow for the inspector, so left to “taula check”" : "Too slow to follow the edits";
  return `${why}: ${unfinished.join(", ")}`;
}

/** @param {HTMLElement} parent @param {AbortSignal} lifetime */
export function showProblems(parent, lifetime) {
  const element = h("div", { class: "problems" }, loading());
  fill(parent, element);
  let wantsFull = false;
  const runInFull = () => {
    wantsFull = true;
    attempt(read);
  };
  /** @param {Answer} answer @param {boolean} full */
  const build = (answer, full) => [
    summary(answer),
    answer.unfinished.length > 0 &&
      h("div", { class: "slow" }, h("p", {}, slowText(answer, full)), !full && button("Run now", runInFull)),
    h("ol", {}, answer.problems.map(entry)),
  ];
  const read = throttled(
    async () => {
      const full = wantsFull;
      wantsFull = false;
      try {
        /** @type {Answer} */
        const answer = await get("problems", { limit: LIMIT, check_ms: full ? undefined : LIVE_CHECK_MS }, lifetime);
        const { problems, total, unfinished, names } = answer;
        refill(element, [problems, total, unfinished, names, full], () => build(answer, full));
      } catch (error) {
        if (!isDisconnected(error))
          refill(element, messageOf(error), () => notice("The problems cannot be shown", messageOf(error)));
      }
    },
    300,
    lifetime,
  );
  changed.on(read, lifetime);
  read();
}
