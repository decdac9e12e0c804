// Sending schema edits, and asking what they would do.
/** @import {Op} from "../types.js" */
import { commit, inTurn, whileReshaping } from "../model/edits.js";
import { amendRoute } from "../model/route.js";
import { post } from "../net/api.js";

/** @typedef {{removed: number, converted: number}} Effect */

/**
 * One undo step. It settles once the page knows the new tables.
 * @param {string} label @param {Op[]} ops @param {string} [column] The path to put the cursor on.
 */
export async function reshape(label, ops, column) {
  amendRoute({ column });
  try {
    return await whileReshaping(() => commit(label, ops));
  } finally {
    amendRoute({ column: undefined });
  }
}

/** Fails as the edit itself would. @param {Op[]} ops @returns {Promise<Effect>} */
export const preview = (ops) => inTurn(() => post("batch", { ops, preview: true }));
