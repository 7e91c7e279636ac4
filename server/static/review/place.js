// Keeps the user's place through a reload, in the tab's own storage.

import { frameCount } from "./source.js";
import { state, update, watch } from "./state.js";

const STORAGE_KEY = "review";
const KEPT = /** @type {const} */ (["frame", "view", "selected", "moment", "seen", "range"]);

/** Restores the place, if the tab had this input open, and stores it from now on. */
export function keepPlace() {
  const input = [state.status.input, state.status.plan, frameCount()].join();
  update({ range: { first: 0, count: frameCount() } });
  try {
    const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}");
    if (stored.input === input) update(stored.place);
  } catch {
    return; // The browser allows no storage.
  }
  watch([...KEPT], () => {
    const place = Object.fromEntries(KEPT.map((key) => [key, state[key]]));
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ input, place }));
  });
}
