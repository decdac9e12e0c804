// Keys that are typed before the page is ready for them. They wait, and then go where they would have gone; or, if
// that place never comes, they are refused. Either way they are shown, and none lands anywhere else.
/** @import {Held} from "./replay.js" */
import { throttled, pause } from "../model/pace.js";
import { clipped } from "../model/values.js";
import { fill, h } from "./dom.js";
import { characterOf, chordOf, isTextBox } from "./keys.js";
import { replay } from "./replay.js";
import { showError, tray } from "./toast.js";

const PATIENCE = 2000; // milliseconds, after which Esc ends a wait, and is not queued like other keys
const PAGE_CHORD =
  /^(Mod\+)?(Alt\+)?(Shift\+)?(Enter|Tab|Escape|Backspace|Delete|Arrow.*|Page.*|Home|End|F2|F8|F10|ContextMenu)$|^Mod\+([acdfgkxyz.]|Shift\+z)$/;
// These start something new, and change no row that the cursor may be on by mistake.
const FRESH_START = /^(Escape|F8|Mod\+(Enter|Shift\+z|[fgkyz]))$/;

const strip = h("div", { class: "typeahead", role: "status", "aria-label": "Typing" });
tray.append(strip);

/** What keys are waiting for. @type {Set<AbortController>} */
const holds = new Set();
let heldSince = 0;
/** @type {Held[]} */
let waiting = [];
let replaying = false;
/** Why keys are being refused, and which have been. @type {{reason: string, keys: Held[]} | null} */
let refusal = null;
/** The next key does nothing if it is this one. */
let ignored = "";

/** @param {Held[]} keys */
function keysText(keys) {
  /** @type {Record<string, string>} */
  const signs = { Enter: " ↵ ", Tab: " ⇥ " };
  const word = (/** @type {Held} */ key) => {
    if (typeof key === "string") return clipped(key, 40);
    return characterOf(key) ?? signs[key.key] ?? ` [${key.key}] `;
  };
  return keys.map(word).join("").trim();
}

function show() {
  strip.classList.toggle("refused", Boolean(refusal?.keys.length));
  if (refusal?.keys.length)
    fill(strip, `${refusal.reason}, so this was not typed: `, h("b", {}, keysText(refusal.keys)), " · Esc to go on");
  else fill(strip, waiting.length > 0 && ["Waiting to type: ", h("b", {}, keysText(waiting))]);
}

/**
 * From now on typing is refused, outside boxes of text, until the user shows that they have noticed: by Esc, a click
 * or a new command. That is for when the cursor is not where a typist would take it to be.
 * @param {string} reason
 */
export function refuseKeys(reason) {
  refusal ??= { reason, keys: [] };
}

/** @param {string} chord */
export function ignoreNextKey(chord) {
  ignored = chord;
}

/** Uses up the first key that waits, if it is this one. @param {string} chord */
export function takeKey(chord) {
  const [next] = waiting;
  if (!next || typeof next === "string" || chordOf(next) !== chord) return false;
  waiting.shift();
  show();
  return true;
}

/** @param {Held} key @returns {boolean} Whether it has been ignored, refused, or spent on ending the refusal. */
function filterKey(key) {
  const focused = document.activeElement;
  const chord = typeof key === "string" ? "Paste" : chordOf(key);
  const isIgnored = chord === ignored;
  ignored = "";
  if (isIgnored) return true;
  if (!refusal || isTextBox(focused) || focused?.closest("dialog, .floating")) return false;
  if (FRESH_START.test(chord)) refusal = null;
  else refusal.keys.push(key);
  show();
  return refusal !== null || chord === "Escape";
}

// Replays each key in a task of its own, as the browser would, so that what one starts has begun before the next.
const release = throttled(async () => {
  await pause(0);
  while (waiting.length && !holds.size) {
    const key = /** @type {Held} */ (waiting.shift());
    replaying = true;
    const used = filterKey(key) || replay(key);
    replaying = false;
    if (!used) {
      refusal = { reason: "The page was not ready for it", keys: [key, ...waiting] };
      waiting = [];
    }
    show();
    await pause(0);
  }
});

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Has keys wait until `work` is done. If that fails, the user is told, and they are refused.
 * @param {(abandoned: AbortSignal) => unknown} work Once abandoned, it should leave the cursor and the focus alone.
 * @param {KeyboardEvent} [first] The key being handled, if it is to wait too.
 */
export async function holdKeys(work, first) {
  const hold = new AbortController();
  if (!holds.size) heldSince = performance.now();
  holds.add(hold);
  if (first) {
    swallow(first);
    waiting.unshift(first);
    show();
  }
  try {
    await work(hold.signal);
  } catch (error) {
    showError(error);
    if (!hold.signal.aborted) refuseKeys("The last command failed");
  } finally {
    holds.delete(hold);
    release();
  }
}

/**
 * Ends every wait, for when the user turns to something else or must answer a question first.
 * @returns {string[]} The names of the keys that were waiting.
 */
export function abandonKeys() {
  const names = waiting.map((key) => (typeof key === "string" ? "Paste" : key.key));
  for (const hold of holds) hold.abort();
  holds.clear();
  if (names.some((name) => name !== "Escape"))
    showError(`This was typed too early, and was not used: ${keysText(waiting)}`);
  waiting = [];
  refusal = null;
  ignored = "";
  show();
  return names;
}

/** @param {Event} event @param {Held} key */
function intercept(event, key) {
  if (replaying) return;
  if (holds.size || waiting.length) {
    swallow(event);
    if (typeof key !== "string" && key.repeat) return; // a key that is held down would go on acting after its release
    const givesUp = typeof key !== "string" && key.key === "Escape" && performance.now() > heldSince + PATIENCE;
    if (givesUp && holds.size) {
      abandonKeys();
      return;
    }
    waiting.push(key);
    show();
  } else if (filterKey(key)) {
    swallow(event);
  }
}

// The browser's own keys pass. So does Ctrl+V, which comes back as a paste with its text.
const concernsPage = (/** @type {KeyboardEvent} */ event) =>
  characterOf(event) !== undefined || (Boolean(event.key) && PAGE_CHORD.test(chordOf(event)));

addEventListener(
  "keydown",
  (event) => {
    if (!event.isComposing && concernsPage(event)) intercept(event, event);
  },
  true,
);
addEventListener("paste", (event) => intercept(event, event.clipboardData?.getData("text/plain") ?? ""), true);
addEventListener("mousedown", abandonKeys, true);
addEventListener("popstate", abandonKeys);
