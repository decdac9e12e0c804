// Throttling: many calls that ask for the same work share one run of it.

/** @param {number} milliseconds @returns {Promise<void>} */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Calls that come during a run of `work`, or within `gap` milliseconds after it, share one further run. So a
 * program that changes a table every frame never has a queue of requests from the page.
 * @param {() => unknown} work @param {number} [gap] @param {AbortSignal} [lifetime]
 * @returns {() => Promise<void>} Settles after a run that began later than the call.
 */
export function throttled(work, gap = 0, lifetime = undefined) {
  let rested = Promise.resolve();
  /** @type {Promise<void> | null} */
  let next = null;
  const rest = () => (gap ? pause(gap) : undefined);
  return () => {
    if (next) return next;
    next = rested.then(async () => {
      next = null;
      if (!lifetime?.aborted) await work();
    });
    rested = next.then(rest, rest);
    return next;
  };
}

/** @param {() => void} draw @returns {() => void} Has it run once before the next frame. */
export function oncePerFrame(draw) {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => {
      due = false;
      draw();
    });
  };
}
