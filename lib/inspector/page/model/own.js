// Which steps of the shared history are this tab's, so that it undoes and redoes only those.
import { recallInTab, rememberInTab } from "./prefs.js";
import { Signal } from "./signal.js";

/** @typedef {"undo" | "redo"} Way */

/**
 * One thing that the user did. A drag has several steps if others wrote meanwhile; a write to transient data has none.
 * @typedef {object} Action
 * @property {string} label
 * @property {{id: string, done: boolean}[]} steps
 * @property {boolean} [passed] The user has chosen to pass over it.
 */

const MOST_ACTIONS = 500;

/** In the order in which they were last done, undone or redone. @type {Action[]} */
let actions = recallInTab("actions", []);
addEventListener("pagehide", () => rememberInTab("actions", actions));

/** @type {Signal} */
export const ownMoved = new Signal();
/**
 * For each way, the label of the last action that has dropped out of the history.
 * @type {Record<Way, string | null>}
 */
export const lost = { undo: null, redo: null };

/** @param {string} label @returns {Action} */
export const newAction = (label) => ({ label, steps: [] });

export const ownSteps = () => actions.flatMap((action) => action.steps);

/** The ids of the steps that an undo or a redo of it takes, in order. @param {Action} action @param {Way} way */
export function stepsToTake(action, way) {
  const ids = action.steps.filter((step) => step.done === (way === "undo")).map((step) => step.id);
  return way === "undo" ? ids.reverse() : ids;
}

/** @param {Way} way */
export function nextAction(way) {
  const applies = (/** @type {Action} */ action) =>
    action.steps.length ? stepsToTake(action, way).length > 0 : way === "undo";
  return actions.findLast((action) => !action.passed && applies(action));
}

/** @param {Action} action */
function moveToEnd(action) {
  action.passed = false;
  actions = [...actions.filter((other) => other !== action), action].slice(-MOST_ACTIONS);
}

/**
 * An action is dropped with the last of its steps.
 * @param {(step: Action["steps"][0], action: Action) => boolean} goes
 */
function dropSteps(goes) {
  actions = actions.filter((action) => {
    const hadSteps = action.steps.length > 0;
    action.steps = action.steps.filter((step) => !goes(step, action));
    return action.steps.length > 0 || !hadSteps;
  });
}

/** @param {Action} action @param {string} id Of a step that it has just made. */
export function noteStep(action, id) {
  dropSteps((step) => !step.done);
  action.steps.push({ id, done: true });
  lost.undo = null;
  lost.redo = null;
  moveToEnd(action);
  ownMoved.emit();
}

/**
 * Notes an action that wrote only transient data, and so has no step. An undo must stop at it, or it would take back
 * something older than the user means.
 * @param {Action} action
 */
export function noteTransient(action) {
  moveToEnd(action);
  ownMoved.emit();
}

/** @param {Way} way @param {string[]} ids Of steps that this tab has taken, whoever made them. */
export function noteTaken(way, ids) {
  for (const id of ids) {
    const action = actions.find(({ steps }) => steps.some((step) => step.id === id));
    if (!action) continue;
    for (const step of action.steps) if (step.id === id) step.done = way === "redo";
    moveToEnd(action);
  }
  ownMoved.emit();
}

/** A run of writes to transient data is passed over as one. @param {Action} action */
export function passOver(action) {
  action.passed = true;
  if (!action.steps.length) {
    let next = nextAction("undo");
    while (next && !next.steps.length) {
      next.passed = true;
      next = nextAction("undo");
    }
  }
  ownMoved.emit();
}

/** @param {Action} action */
export function forgetAction(action) {
  actions = actions.filter((other) => other !== action);
  ownMoved.emit();
}

/**
 * Catches up with what others have done to this tab's steps.
 * @param {{offset: number, steps: {id: string}[], history: {done: number}}} answer The end of the server's history.
 * @returns {Action[]} Those that someone else has undone.
 */
export function reconcile({ offset, steps, history }) {
  const isDone = new Map(steps.map(({ id }, index) => [id, offset + index < history.done]));
  /** @type {Set<Action>} */
  const undone = new Set();
  dropSteps((step, action) => {
    const done = isDone.get(step.id);
    if (done === undefined) {
      const mayBeEarlier = offset > 0 && step.done;
      if (!mayBeEarlier) lost[step.done ? "undo" : "redo"] = action.label;
      return !mayBeEarlier;
    }
    if (step.done && !done) undone.add(action);
    step.done = done;
    return false;
  });
  ownMoved.emit();
  return [...undone];
}
