// Loads pictures a few at a time, so that one of the browser's six connections is always free for a
// correction. Quick pictures go first, and what is no longer wanted is dropped.

import { h } from "./dom.js";
import { sleep } from "./timing.js";

const MOST_AT_ONCE = 4;
const MOST_SLOW_AT_ONCE = 3;

/** @type {Record<"quick" | "slow", Set<() => Promise<unknown>>>} */
const waiting = { quick: new Set(), slow: new Set() };
let running = 0;
let holds = 0;

function startMore() {
  while (holds === 0 && running < MOST_AT_ONCE) {
    const queue = waiting.quick.size > 0 || running >= MOST_SLOW_AT_ONCE ? waiting.quick : waiting.slow;
    const [job] = queue;
    if (!job) return;
    queue.delete(job);
    ++running;
    job().finally(() => {
      --running;
      startMore();
    });
  }
}

/**
 * Starts no picture until this has settled, so that it has the server's processors and the gallery's lock.
 * @param {Promise<unknown>} urgent It must not reject.
 */
export async function holdPicturesFor(urgent) {
  const LONGEST_MS = 250;
  ++holds;
  await Promise.race([urgent, sleep(LONGEST_MS)]);
  --holds;
  startMore();
}

/**
 * @template T
 * @param {"quick" | "slow"} speed Slow is what makes the server decode a photo.
 * @param {AbortSignal} signal
 * @param {() => Promise<T>} job
 * @returns {Promise<T | null>} Null if it failed or was cancelled.
 */
export function inTurn(speed, signal, job) {
  if (signal.aborted) return Promise.resolve(null);
  return new Promise((resolve) => {
    const run = () => job().then(resolve, () => resolve(null));
    signal.addEventListener("abort", () => {
      waiting[speed].delete(run);
      resolve(null);
    });
    waiting[speed].add(run);
    queueMicrotask(startMore);
  });
}

/**
 * A load that has begun runs to its end: the server would finish it anyway, and Chromium never frees an
 * image whose `src` was taken away.
 * @param {string} url
 * @param {"quick" | "slow"} speed
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLImageElement | null>}
 */
export function loadPicture(url, speed, signal) {
  return inTurn(speed, signal, () =>
    new Promise((resolve, reject) => {
      const image = h("img", { alt: "", draggable: "false", src: url, onerror: reject });
      image.onload = () => resolve(image);
    }));
}
