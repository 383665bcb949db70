// Work that repeats, or waits for a pause.
import { attempt } from "./widgets.js";

/**
 * Runs `work` now, and again a while after each run ends, so that a slow server is never asked
 * twice at once. It rests while the tab is hidden. A failure shows in `errors` until a run succeeds.
 * @param {AbortSignal} signal
 * @param {HTMLElement} errors
 * @param {() => Promise<unknown>} work
 */
export async function poll(signal, errors, work, milliseconds = 1000) {
  for (let first = true; !signal.aborted; first = false) {
    if (first || !document.hidden) await attempt(errors, work);
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}

/**
 * Returns a function that runs `work` once calls to it pause. Each call aborts the work of the one before.
 * @param {(signal: AbortSignal) => unknown} work
 */
export function afterPause(work, milliseconds = 350) {
  let latest = new AbortController();
  return () => {
    latest.abort();
    const { signal } = (latest = new AbortController());
    setTimeout(() => signal.aborted || work(signal), milliseconds);
  };
}

/** Turns totals that are read now and then into rates. */
export class Rates {
  /** @type {Map<string, {total: number, time: number}[]>} */
  #readings = new Map();

  /**
   * Notes a total, and returns its growth per second over the last few readings.
   * @param {string} name
   * @param {number} total
   */
  of(name, total) {
    const readings = [...(this.#readings.get(name) ?? []), { total, time: performance.now() }].slice(-4);
    this.#readings.set(name, readings);
    const seconds = (performance.now() - readings[0].time) / 1000;
    return readings.length > 1 ? Math.max(total - readings[0].total, 0) / seconds : 0;
  }
}
