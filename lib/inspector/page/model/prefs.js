// What the browser remembers. Storage may be forbidden or full, and the page then works without it.

/** @param {() => Storage} storage */
function memoryIn(storage) {
  /** @type {Map<string, unknown>} */
  const unsaved = new Map();
  return {
    /** @template T @param {string} key @param {T} fallback @returns {T} */
    recall(key, fallback) {
      if (unsaved.has(key)) return /** @type {T} */ (unsaved.get(key));
      try {
        return JSON.parse(storage().getItem(`taula:${key}`) ?? "null") ?? fallback;
      } catch {
        return fallback;
      }
    },
    /** @param {string} key @param {unknown} value */
    remember(key, value) {
      try {
        storage().setItem(`taula:${key}`, JSON.stringify(value));
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

/** For all the tabs of this address. */
export const { recall, remember } = memoryIn(() => localStorage);
/** For this tab alone, across reloads. */
export const { recall: recallInTab, remember: rememberInTab } = memoryIn(() => sessionStorage);
