// Dragging a slider. Each move is written, and expects the one before, so that another's edit stops the drag.
/** @import {Cell, Value} from "../types.js" */
/** @import {Conflict} from "../model/drafts.js" */
import { inTurn, setCell, settingOf, takeSteps } from "../model/edits.js";
import { forgetAction, stepsToTake } from "../model/own.js";
import { throttled } from "../model/pace.js";
import { conflictOf } from "./saving.js";

export class Drag {
  /** What the next write expects; undefined once the user has chosen to overwrite any value. @type {Value} */
  expect;
  /** @type {Conflict | undefined} */
  conflict;
  #wanted;
  #written;
  #stopped = false;
  #send = throttled(() => this.#write(), 30);

  /** @param {Cell} cell @param {Value} original @param {(error: unknown) => void} refused */
  constructor(cell, original, refused) {
    this.cell = cell;
    this.original = original;
    this.refused = refused;
    this.action = settingOf(cell);
    this.expect = original;
    this.#wanted = original;
    this.#written = original;
  }

  async #write() {
    const value = this.#wanted;
    if (this.#stopped || value === this.#written) return;
    try {
      await setCell(this.cell, value, this.expect, this.action);
      this.#written = value;
      if (this.expect !== undefined) this.expect = value;
    } catch (error) {
      this.#stopped = true;
      this.conflict = conflictOf(this.cell, error, this.conflict);
      this.refused(error);
    }
  }

  /** @param {Value} value */
  move(value) {
    this.#wanted = value;
    this.#send();
  }

  /** Goes on after a conflict. @param {Value} expect */
  resume(expect) {
    this.expect = expect;
    this.#written = expect;
    this.#stopped = false;
    this.#send();
  }

  /** Ends it, and waits for the move that is on its way. @returns {Promise<Value>} The last value written. */
  async stop() {
    this.#stopped = true;
    await this.#send();
    return this.#written;
  }

  /** Puts back what was there before, unless someone else has changed it since. */
  async cancel() {
    const overtaken = this.#stopped && this.conflict !== undefined;
    const written = await this.stop();
    if (overtaken) return;
    const steps = stepsToTake(this.action, "undo");
    if (steps.length) await inTurn(() => takeSteps("undo", steps));
    else if (written !== this.original) await setCell(this.cell, this.original, this.expect, this.action);
    forgetAction(this.action);
  }
}
