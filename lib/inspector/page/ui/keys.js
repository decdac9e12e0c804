// Keys by name, such as "Mod+Shift+z". Mod is Ctrl, or Command on a Mac.

const mac = /Mac|iP/.test(navigator.platform);

/** @param {KeyboardEvent} event */
export function chordOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // Which signs need Shift depends on the keyboard.
  const shift = event.shiftKey && /^([a-z ]|..+)$/.test(key);
  return `${event.ctrlKey || event.metaKey ? "Mod+" : ""}${event.altKey ? "Alt+" : ""}${shift ? "Shift+" : ""}${key}`;
}

/**
 * @param {Record<string, (event: KeyboardEvent) => void>} actions One that returns false leaves the key alone.
 * @returns {(event: KeyboardEvent) => void}
 */
export const keymap = (actions) => (event) => {
  if (event.defaultPrevented || event.isComposing || !event.key) return;
  const action = actions[chordOf(event)];
  if (action && /** @type {unknown} */ (action(event)) !== false) event.preventDefault();
};

/** @param {string} chord */
export const keyText = (chord) =>
  chord
    .replace("Mod+", mac ? "⌘" : "Ctrl+")
    .replace("Arrow", "")
    .replace(/\b[a-z]$/, (key) => key.toUpperCase());

/** @param {EventTarget | null} target */
export const isTextBox = (target) =>
  target instanceof Element && target.matches("textarea, select, input:not([type=checkbox], [type=range])");

/** Whether the key is meant for a box of text. @param {Event} event */
export const isTyping = (event) => isTextBox(event.target);

/**
 * The character that a key types, if any. It is empty for a key that starts to compose one.
 * @param {KeyboardEvent} event @returns {string | undefined}
 */
export function characterOf(event) {
  // AltGr is Ctrl with Alt on Windows. On a Mac, Option alone types characters.
  const isCommand = event.metaKey || (event.ctrlKey !== event.altKey && !(mac && event.altKey));
  if (isCommand || !event.key) return undefined;
  if (event.key === "Process" || event.key === "Dead") return "";
  return [...event.key].length === 1 ? event.key : undefined;
}

/**
 * A listener that has typing begin an edit.
 * @param {(typed: string) => void} begin @returns {(event: KeyboardEvent) => void}
 */
export const onTyping = (begin) => (event) => {
  const typed = characterOf(event);
  if (event.defaultPrevented || typed === undefined) return;
  // An input method goes on to compose in the box that `begin` focuses.
  if (typed) event.preventDefault();
  begin(typed);
};
