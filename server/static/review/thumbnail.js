// Tracks' thumbnails. Each may cost the server a seek, so they are kept, and load one at a time, while they
// are in sight and no frame is wanted.

import { apiUrl, request } from "../kit/api.js";
import { fill, h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { coalesced } from "../kit/timing.js";
import { frameAtRest } from "./frames.js";
import { state } from "./state.js";

const SIZE = 128;

/** @type {Map<string, string | null>} The address of each picture, by its key; null if it failed. */
const pictures = new Map();
/** @type {Map<Element, {key: string, track: number, isInSight: boolean}>} */
const waiting = new Map();

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const wish = waiting.get(target);
    if (wish) wish.isInSight = isIntersecting;
  }
  loadWaiting();
});

/** @param {Element} element */
function forget(element) {
  waiting.delete(element);
  observer.unobserve(element);
}

/**
 * @param {Element} element
 * @param {string} key
 */
function show(element, key) {
  const src = pictures.get(key);
  fill(element, src ? h("img", { src, alt: "", draggable: "false" }) : icon("face"));
}

const loadWaiting = coalesced(async () => {
  while (true) {
    await frameAtRest();
    const inSight = [...waiting.values()].filter((wish) => wish.isInSight);
    const next = inSight.find((wish) => wish.track === state.selected) ?? inSight[0];
    if (!next) return;
    const picture = await request(apiUrl(`tracks/${next.track}/thumbnail`, { size: SIZE }))
      .then((response) => response.blob()).catch(() => null);
    pictures.set(next.key, picture && URL.createObjectURL(picture));
    for (const [element, { key }] of waiting) {
      if (key !== next.key) continue;
      forget(element);
      show(element, key);
    }
  }
});

/** @param {AbortSignal} [signal] Fires when it is no longer wanted. */
export function thumbnail(signal) {
  const element = h("span", { class: "thumbnail" });
  let shownKey = "";
  signal?.addEventListener("abort", () => forget(element));
  return {
    element,
    /** @param {import("./state.js").Track} track */
    set(track) {
      const key = [track.id, track.best_frame, ...track.best_box].join();
      if (key === shownKey) return;
      shownKey = key;
      forget(element);
      show(element, key);
      if (pictures.has(key)) return;
      waiting.set(element, { key, track: track.id, isInSight: false });
      observer.observe(element);
    },
  };
}
