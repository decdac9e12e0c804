// Undo and redo of this tab's own steps, with a message that says what they did: the change may be out of sight.
/** @import {Action, Way} from "../model/own.js" */
import { inTurn, takeSteps } from "../model/edits.js";
import { lost, nextAction, ownSteps, passOver, reconcile, stepsToTake } from "../model/own.js";
import { throttled } from "../model/pace.js";
import { historyMoved, store } from "../model/store.js";
import { get, hasCode } from "../net/api.js";
import { attempt, showError, tell } from "../ui/toast.js";

let dismissObstacle = () => {};

async function catchUp() {
  for (const { label } of reconcile(await get("history", { limit: 1000 }))) tell(`Someone else undid: ${label}`);
}

/** Whether someone may have undone or dropped a step of this tab's. Only adding steps does neither. */
function mayBeBehind() {
  const own = ownSteps();
  const { done, steps } = store.history;
  return own.length > 0 && (done < steps || steps < own.length || own.some((step) => !step.done));
}

// A failure here shows as a lost connection.
historyMoved.on(
  throttled(async () => {
    if (mayBeBehind()) await inTurn(catchUp).catch(() => {});
  }, 300),
);

/** @param {Way} way */
function tellNothingLeft(way) {
  const label = lost[way];
  const { done, steps } = store.history;
  if (label && way === "redo") return tell(`“${label}” cannot be redone, since another edit has been made after it`);
  if (label) return tell(`“${label}” cannot be undone, since the history no longer has it`);
  const othersHave = way === "undo" ? done > 0 : done < steps;
  return tell(othersHave ? `This tab has nothing to ${way}. The history lists everyone’s steps.` : `Nothing to ${way}`);
}

/** @param {Way} way @param {Action} action @param {unknown} cause */
function offerToPass(way, action, cause) {
  const run = () => {
    passOver(action);
    const next = nextAction(way);
    tell(next ? `Next to ${way}: ${next.label}` : `This tab has nothing more to ${way}`);
  };
  dismissObstacle = showError(cause, { label: "Pass over", run });
}

/** @param {Way} way @param {Action} action */
async function take(way, action) {
  if (!action.steps.length)
    return offerToPass(way, action, `“${action.label}” changed only transient data, which has no undo`);
  const ids = stepsToTake(action, way);
  if (!ids.length) return tell(`“${action.label}” is undone already`);
  try {
    await takeSteps(way, ids);
    tell(`${way === "undo" ? "Undid" : "Redid"}: ${action.label}`);
  } catch (error) {
    if (hasCode(error, "conflict")) return offerToPass(way, action, error);
    if (!hasCode(error, "not_found")) throw error;
    await catchUp();
    offerToPass(way, action, `Cannot ${way} “${action.label}”: someone else has done so, or it has left the history`);
  }
}

/** @param {Way} way @param {Action} [chosen] By default, this tab's next. */
export const undoOrRedo = (way, chosen) =>
  attempt(() =>
    inTurn(async () => {
      dismissObstacle();
      const action = chosen ?? nextAction(way);
      if (action) await take(way, action);
      else tellNothingLeft(way);
    }),
  );

/** Reports a write, and offers to undo just that. @param {string} text @param {{action: Action}} written */
export function tellDone(text, { action }) {
  tell(text, action.steps.length ? { label: "Undo", run: () => undoOrRedo("undo", action) } : undefined);
}
