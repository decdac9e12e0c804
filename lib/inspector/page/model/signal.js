// An event with one value, which any number of modules can listen to.
/** @template [T=void] */
export class Signal {
  /** @type {Set<(value: T) => unknown>} */
  #listeners = new Set();

  /** @param {(value: T) => unknown} listener @param {AbortSignal} [lifetime] Until when it listens. */
  on(listener, lifetime) {
    if (lifetime?.aborted) return;
    const own = (/** @type {T} */ value) => {
      if (!lifetime?.aborted) listener(value);
    };
    this.#listeners.add(own);
    lifetime?.addEventListener("abort", () => this.#listeners.delete(own));
  }

  /** @param {T} value */
  emit(value) {
    for (const listener of [...this.#listeners]) {
      try {
        listener(value);
      } catch (error) {
        reportError(error); // to the emitter it would look like a failure of its own, such as a lost connection
      }
    }
  }
}
