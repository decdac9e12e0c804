// Everyone's undo steps, the newest first. A click goes to just after one, and its button takes that step alone.
/** @import {Way} from "../model/own.js" */
import { inTurn, takeSteps } from "../model/edits.js";
import { ownMoved, ownSteps } from "../model/own.js";
import { throttled } from "../model/pace.js";
import { historyMoved, store } from "../model/store.js";
import { counted } from "../model/values.js";
import { ApiError, get, messageOf } from "../net/api.js";
import { once } from "../ui/clicks.js";
import { iconButton, notice } from "../ui/controls.js";
import { fill, h, refill } from "../ui/dom.js";
import { showError, tell } from "../ui/toast.js";

/** @typedef {{id: string, label: string, changes: number}} Step */

const AROUND = 100;

/**
 * Takes the steps that the user saw in the list, whatever has been added since.
 * @param {Way} way @param {Step[]} steps
 */
async function take(way, steps) {
  if (!steps.length) return;
  const ids = steps.map(({ id }) => id);
  try {
    await inTurn(() => takeSteps(way, ids));
    tell(`${way === "undo" ? "Undid" : "Redid"}: ${steps.length > 1 ? counted(steps.length, "step") : steps[0].label}`);
  } catch (error) {
    const taken = error instanceof ApiError ? error.details.taken : undefined;
    const rest = taken === undefined ? [] : steps.slice(taken + 1);
    showError(error, rest.length ? { label: "Pass over", run: () => take(way, rest) } : undefined);
  }
}

/**
 * @param {Step[]} steps @param {number} done How many of them are done. @param {string} start What comes before them.
 */
function list(steps, done, start) {
  const own = new Set(ownSteps().map(({ id }) => id));
  /** @param {number} count How many steps are to be done. */
  const goTo = (count) => {
    if (count < done) take("undo", steps.slice(count, done).reverse());
    else take("redo", steps.slice(done, count));
  };
  /** @param {string} label @param {string} note @param {number} count */
  const place = (label, note, count) =>
    h(
      "button",
      {
        class: count > done ? "place undone" : "place",
        "aria-current": count === done,
        disabled: store.readOnly,
        title: label,
        onclick: once(() => goTo(count)),
      },
      h("span", {}, label),
      h("small", {}, note),
    );
  /** @param {Step} step @param {number} index */
  const entry = (step, index) => {
    const way = index < done ? "undo" : "redo";
    const note = `${own.has(step.id) ? "this tab · " : ""}${counted(step.changes, "change")}`;
    const alone = `${way === "undo" ? "Undo" : "Redo"} only “${step.label}”`;
    return h(
      "li",
      {},
      place(step.label, note, index + 1),
      !store.readOnly &&
        iconButton(
          way,
          alone,
          once(() => take(way, [step])),
        ),
    );
  };
  return h("ol", { class: "history" }, steps.map(entry).reverse(), h("li", {}, place(start, "", 0)));
}

/** @param {HTMLElement} parent @param {AbortSignal} lifetime */
export function showHistory(parent, lifetime) {
  const element = h("div");
  fill(parent, element);
  const read = throttled(
    async () => {
      try {
        const offset = Math.max(0, store.history.done - AROUND);
        /** @type {{steps: Step[], history: {done: number}}} */
        const { steps, history } = await get("history", { offset, limit: 2 * AROUND }, lifetime);
        const focused = element.contains(document.activeElement);
        const start = offset ? counted(offset, "earlier step") : "The start";
        refill(element, [steps, history.done, ownSteps().length], () =>
          steps.length
            ? list(steps, Math.max(0, history.done - offset), start)
            : notice("No edits yet", "Every edit is listed here, whoever makes it. Click one to go back to it."),
        );
        if (focused && !element.contains(document.activeElement))
          /** @type {HTMLElement | null} */ (element.querySelector("[aria-current=true]"))?.focus();
      } catch (error) {
        refill(element, messageOf(error), () => notice("The history cannot be shown", messageOf(error)));
      }
    },
    150,
    lifetime,
  );
  historyMoved.on(read, lifetime);
  ownMoved.on(read, lifetime);
  read();
}
