// Editing one cell. The editor closes before the server answers, so that typing can go on. If the edit is refused,
// it does not stay open or open again by itself, because the next value would be typed into it.
/** @import {Cell, Value} from "../types.js" */
/** @import {Draft} from "../model/drafts.js" */
import { draftsOf, dropDrafts, keepDrafts } from "../model/drafts.js";
import { cellTitle, valueOf } from "../model/edits.js";
import { isScalarOf, sameValue, shownText, typeText } from "../model/values.js";
import { actualOf, messageOf } from "../net/api.js";
import { button } from "../ui/controls.js";
import { fill, h, within } from "../ui/dom.js";
import { keymap } from "../ui/keys.js";
import { float } from "../ui/popover.js";
import { attempt } from "../ui/toast.js";
import { holdKeys, refuseKeys } from "../ui/typeahead.js";
import { Drag } from "./drag.js";
import { noteSaved } from "./edge.js";
import { inputFor, viewerFor } from "./inputs.js";
import { conflictAnswers, conflictText, draftOf, saveCell } from "./saving.js";

/**
 * @typedef {object} Options
 * @property {string} [typed] The key that began the edit.
 * @property {Draft} [draft] To go on with. By default it is the cell's last, unless the edit began by typing.
 * @property {(rows: number, columns: number) => boolean} [move] Takes the cursor on, and says whether it could.
 * @property {() => DOMRect | undefined} [track] Where the cell is now.
 */

const CHECK_AFTER = 400; // milliseconds without typing, so that text is not faulted for being unfinished

/** @type {Editor | null} */
let open = null;

/** Whether an open editor has something that is not saved. */
export const isEditing = () => Boolean(open?.input.touched());

addEventListener("pagehide", () => open?.setAside("The page was left while you were editing"));

/**
 * Flips a bool, and opens an editor for anything else.
 * @param {Cell} cell @param {DOMRect} anchor @param {Options} [options]
 */
export function edit(cell, anchor, options = {}) {
  const { editable, field } = cell.column;
  if (open) {
    open.input.focus();
  } else if (editable && isScalarOf(field, "bool") && options.typed === undefined && !options.draft) {
    const expect = valueOf(cell);
    saveCell(cell, { value: !expect, text: String(!expect), expect });
  } else {
    open = new Editor(cell, anchor, options);
  }
}

class Editor {
  #problem = h("div", { class: "problem", role: "alert" });
  /** @type {Drag | undefined} */
  #drag;
  #checking = 0;

  /** @param {Cell} cell @param {DOMRect} anchor @param {Options} options */
  constructor(cell, anchor, { typed, draft, move, track }) {
    const { field, editable } = cell.column;
    this.cell = cell;
    this.move = move;
    /** Refused edits of the cell, which this one settles. A conflict stays until it is answered. */
    this.earlier = draftsOf(cell).filter((one) => !one.conflict);
    this.resumed = draft ?? (typed === undefined ? this.earlier.at(-1) : undefined);
    this.value = valueOf(cell);
    this.expect = this.resumed ? this.resumed.expect : this.value;
    this.input = editable
      ? inputFor({
          field,
          value: this.value,
          typed: this.resumed?.text ?? typed,
          pick: (value) => this.#pick(value),
          drag: (value) => this.#dragTo(value),
        })
      : viewerFor(field, this.value);
    fill(this.#problem, this.resumed?.reason);

    const element = this.#build();
    element.style.minWidth = `${Math.min(Math.max(anchor.width, 220), innerWidth - 16)}px`;
    const closed = () => {
      clearTimeout(this.#checking);
      open = null;
    };
    this.close = float(element, anchor, { cover: true, track, dismiss: (cause) => this.#dismiss(cause), closed });
    this.input.focus();
  }

  #build() {
    const { field, editable, title } = this.cell.column;
    const finishTo = (/** @type {number} */ rows, /** @type {number} */ columns) => (/** @type {Event} */ event) =>
      !within(event, "button") && this.#finish(rows, columns);
    const onkeydown = keymap({
      Enter: finishTo(1, 0),
      "Mod+Enter": () => this.#finish(0, 0),
      Tab: finishTo(0, 1),
      "Shift+Tab": finishTo(0, -1),
    });
    const notes = [
      this.resumed ? cellTitle(this.cell) : typeText(field),
      this.input.hint,
      editable && this.cell.table.transient && "transient: no undo",
    ];
    return h(
      "div",
      { class: "editor", role: "dialog", "aria-label": `Edit ${title}`, onkeydown, oninput: () => this.#checkSoon() },
      this.input.element,
      this.#problem,
      field.description && h("p", { class: "description" }, field.description),
      h(
        "footer",
        {},
        h("span", {}, notes.filter(Boolean).join(" · ")),
        editable && field.nullable && button("Set null", () => this.#pick(null), { look: "quiet small" }),
      ),
    );
  }

  #checkSoon() {
    if (this.#drag || this.input.readLater) return;
    const check = () => {
      try {
        this.input.read();
      } catch (error) {
        fill(this.#problem, messageOf(error));
      }
    };
    fill(this.#problem);
    clearTimeout(this.#checking);
    this.#checking = setTimeout(check, CHECK_AFTER);
  }

  /** @param {Value} value */
  #dragTo(value) {
    this.#drag ??= new Drag(this.cell, this.expect, (error) => this.#showDragRefused(error));
    this.#drag.move(value);
  }

  /** @param {unknown} error */
  #showDragRefused(error) {
    const drag = this.#drag;
    if (!drag?.conflict || actualOf(error) === undefined) return fill(this.#problem, messageOf(error));
    const keepMine = (/** @type {Value} */ expect) => {
      fill(this.#problem);
      drag.resume(expect);
    };
    fill(this.#problem, h("p", {}, conflictText(drag.conflict)), conflictAnswers(drag.conflict, keepMine, this.close));
  }

  /** @param {Value} value @returns {Promise<boolean>} Whether it was saved. */
  async #save(value) {
    const drag = this.#drag;
    let text = this.input.readLater ? shownText(this.cell.column.field, value) : this.input.text();
    if (value === null) text = "";
    // What was typed is checked against the server even if it is what the cell showed, as that may have changed.
    const unchanged = drag ? (await drag.stop()) === value : !this.input.touched() && sameValue(value, this.value);
    if (this.resumed) dropDrafts(this.resumed);
    if (unchanged) return true;
    const expect = drag ? drag.expect : this.expect;
    const saved = await saveCell(this.cell, { value, text, expect, action: drag?.action });
    if (saved && this.earlier.length) dropDrafts(...this.earlier);
    return saved;
  }

  /** @param {unknown} cause @param {Value} [value] If saving it as it is can succeed. */
  #keepDraft(cause, value) {
    const expect = this.#drag ? this.#drag.expect : this.expect;
    if (this.resumed) dropDrafts(this.resumed);
    keepDrafts({ ...draftOf(this.cell, this.input.text(), expect, cause), value });
  }

  /** Closes, and saves what `read` gives. @param {() => Value} read @returns {Promise<boolean>} */
  async #closeWith(read) {
    this.close();
    try {
      const value = read();
      // Without a wait, the write is in the queue before any that the next key makes.
      return await this.#save(value instanceof Promise ? await value : value);
    } catch (error) {
      if (this.input.touched()) this.#keepDraft(error);
      return !this.input.touched();
    }
  }

  /** @param {Value} value */
  #pick(value) {
    this.#closeWith(() => value);
  }

  /** @param {number} rows @param {number} columns */
  #finish(rows, columns) {
    const saving = this.#closeWith(this.input.read);
    const movedOn = this.move?.(rows, columns);
    noteSaved(this.cell);
    if (movedOn && !this.#drag) return;
    // The cursor is still on the cell, so what is typed next must not go there if this edit is refused.
    holdKeys(async (abandoned) => {
      const saved = await saving;
      if (abandoned.aborted) return;
      if (!saved) refuseKeys(`The ${cellTitle(this.cell)} was not saved`);
      else if (movedOn === false && (rows || columns)) noteSaved(this.cell, true);
    });
  }

  /** Closes without saving, but keeps what was typed. @param {string} reason */
  setAside(reason) {
    this.close();
    if (!this.input.touched()) return;
    let value;
    try {
      if (!this.input.readLater) value = this.input.read();
    } catch {
      // The text is kept all the same.
    }
    if (!this.#drag || value !== this.#drag.expect) this.#keepDraft(reason, value);
  }

  /** @param {"escape" | "click" | "moved"} cause */
  #dismiss(cause) {
    const drag = this.#drag;
    if (cause === "moved") return this.setAside("You went to another view while editing");
    if (cause === "click") {
      this.#closeWith(this.input.readLater ?? this.input.read);
      return;
    }
    this.close();
    if (drag) holdKeys(() => attempt(() => drag.cancel()));
  }
}
