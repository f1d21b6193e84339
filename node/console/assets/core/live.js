// Keeps a part of the page in step with the node.

import { errorNotice, loading } from "../ui/notices.js";
import { h, patch } from "./dom.js";

/**
 * Runs `work` now and then `seconds` after each run has ended, while the tab is in view. Runs never overlap.
 * @param {AbortSignal} signal ends it
 * @param {number} seconds 0 for no repeats
 * @param {() => Promise<void>} work
 * @returns {() => Promise<void>} runs it again as soon as may be
 */
export function poll(signal, seconds, work) {
  let timer = 0;
  let waiting = false;
  let last = Promise.resolve();
  const run = async () => {
    waiting = false;
    clearTimeout(timer);
    if (signal.aborted) return;
    await work().catch(reportError);
    if (seconds) timer = setTimeout(() => document.hidden || again(), seconds * 1000);
  };
  const again = () => {
    if (!waiting) last = last.then(run);
    waiting = true;
    return last;
  };
  if (seconds) document.addEventListener("visibilitychange", () => document.hidden || again(), { signal });
  again();
  return again;
}

/**
 * A region that shows `render(await load())`. If a later load fails, what is known stays, under the error.
 * @template T
 * @param {AbortSignal} signal
 * @param {number} seconds between loads; 0 for none but those of `refresh`
 * @param {() => Promise<T>} load
 * @param {(data: T) => Child} render
 */
export function live(signal, seconds, load, render) {
  const element = h("div.live", loading());
  /** @type {T | undefined} */
  let data;
  /** @type {unknown} */
  let error;
  const redraw = () => {
    const known = data !== undefined && render(data);
    patch(element, error ? errorNotice(error, refresh) : data === undefined && loading(), known);
  };
  const refresh = poll(signal, seconds, async () => {
    try {
      data = await load();
      error = undefined;
    } catch (caught) {
      error = caught;
    }
    redraw();
  });
  return { element, refresh, redraw };
}
