// Delivering a key or a paste that was held back. Browsers do nothing by default for an event that a script makes,
// so what typing does in a box is done here.
import { characterOf, chordOf, isTextBox } from "./keys.js";

/** @typedef {KeyboardEvent | string} Held A key, or pasted text. */

const CANCELABLE = { bubbles: true, cancelable: true };

/** @param {HTMLInputElement | HTMLTextAreaElement} box @param {string} chord @returns {boolean} Whether it is known. */
function editBox(box, chord) {
  const [start, end] = [box.selectionStart ?? 0, box.selectionEnd ?? 0];
  const putCaret = (/** @type {number} */ at) => box.setSelectionRange(at, at);
  /** @type {Record<string, () => unknown>} */
  const effects = {
    Backspace: () => document.execCommand("delete"),
    Delete: () => document.execCommand("forwardDelete"),
    "Shift+Enter": () => document.execCommand("insertText", false, "\n"),
    "Mod+a": () => box.select(),
    ArrowLeft: () => putCaret(start < end ? start : Math.max(0, start - 1)),
    ArrowRight: () => putCaret(start < end ? end : end + 1),
    Home: () => putCaret(box.value.slice(0, start).lastIndexOf("\n") + 1),
    End: () => putCaret(`${box.value}\n`.indexOf("\n", end)),
  };
  effects[chord]?.();
  return chord in effects;
}

/** @param {Element} target @param {KeyboardEvent} key */
function doDefault(target, key) {
  const [chord, character] = [chordOf(key), characterOf(key)];
  if (isTextBox(target)) {
    if (character !== undefined) return !character || document.execCommand("insertText", false, character);
    if (editBox(/** @type {HTMLInputElement} */ (target), chord)) return true;
  } else if (chord === "Mod+c" || chord === "Mod+x") {
    return !target.dispatchEvent(new Event(chord === "Mod+c" ? "copy" : "cut", CANCELABLE));
  } else if (chord === " " && target instanceof HTMLInputElement) {
    target.click();
    return true;
  }
  if (chord === "Escape") target.closest("dialog")?.close();
  return ["Escape", "ArrowUp", "ArrowDown"].includes(chord);
}

/** Gives it to whatever has the focus now. @param {Held} held @returns {boolean} Whether that could use it. */
export function replay(held) {
  const target = document.activeElement ?? document.body;
  if (typeof held !== "string")
    return !target.dispatchEvent(new KeyboardEvent("keydown", held)) || doDefault(target, held);
  if (isTextBox(target)) return document.execCommand("insertText", false, held);
  const paste = Object.assign(new Event("paste", CANCELABLE), { clipboardData: { getData: () => held } });
  return !target.dispatchEvent(paste);
}
