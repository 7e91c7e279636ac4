// Keeps `state.shown` at the wanted frame. A frame's pictures and boxes appear together, and frames that were
// passed meanwhile are never asked for.

import { apiUrl, get, request } from "../kit/api.js";
import { coalesced, sleep } from "../kit/timing.js";
import { state, update, watch } from "./state.js";

let shownKey = "";
let movedAt = 0;

/**
 * @param {number} frame
 * @param {boolean} covered
 */
async function loadPicture(frame, covered) {
  const response = await request(apiUrl(`frames/${frame}/picture`, { covered, size: state.pictureSize }));
  return createImageBitmap(await response.blob());
}

/** Resolves once the frame that is wanted now is on the screen, or has failed. */
export const showFrame = coalesced(async () => {
  const { frame, view, pictureSize, plan, shown: before } = state;
  const key = [frame, view, pictureSize, plan.revision].join();
  if (pictureSize === 0 || key === shownKey) return;
  try {
    const [{ boxes }, preview, original] = await Promise.all([
      get(`frames/${frame}`),
      view === "original" ? undefined : loadPicture(frame, true),
      view === "preview" ? undefined : loadPicture(frame, false),
    ]);
    shownKey = key;
    update({ shown: { frame, boxes, preview, original } });
  } catch (error) {
    shownKey = "";
    update({ shown: { frame, boxes: [], error }, isPlaying: false });
  }
  before?.preview?.close();
  before?.original?.close();
});

/** Resolves once the frame is on the screen and has stayed for a moment. */
export async function frameAtRest() {
  const REST_MS = 250;
  while (true) {
    await showFrame();
    const rested = performance.now() - movedAt;
    if (rested >= REST_MS) return;
    await sleep(REST_MS - rested);
  }
}

export function keepFrameShown() {
  watch(["frame", "view", "pictureSize", "plan"], showFrame);
  watch(["frame", "shown"], () => movedAt = performance.now());
}
