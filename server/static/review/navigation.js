// Moving through the frames, the tracks and the moments to check.

import { sleep } from "../kit/timing.js";
import { showFrame } from "./frames.js";
import { frameAt, frameCount, isVideo, timeOf } from "./source.js";
import { state, update } from "./state.js";

/** @typedef {import("./state.js").Moment} Moment */

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

/** @param {number} frame */
export function goTo(frame) {
  update({ frame: clamp(frame, 0, frameCount() - 1), isPlaying: false });
}

/** @param {number} frames */
export function step(frames) {
  goTo(state.frame + frames);
}

/**
 * By a second, or by ten photos.
 * @param {number} sign
 */
export function leap(sign) {
  const frames = isVideo() ? frameAt(timeOf(state.frame) + sign) - state.frame : 10 * sign;
  step(frames || sign);
}

let plays = 0;

/** No frame is skipped, since it could be the one with a face. So it may be slower than the video. */
export async function togglePlaying() {
  const LONGEST_FRAME_MS = 500;
  if (!isVideo()) return;
  const play = ++plays;
  if (state.isPlaying) return goTo(state.shown?.frame ?? state.frame);
  const last = frameCount() - 1;
  update({ isPlaying: true, frame: state.frame === last ? 0 : state.frame });
  while (state.isPlaying && play === plays) {
    const { frame } = state;
    if (frame === last) return update({ isPlaying: false });
    const milliseconds = Math.min(1000 * (timeOf(frame + 1) - timeOf(frame)), LONGEST_FRAME_MS);
    await Promise.all([showFrame(), sleep(milliseconds)]);
    if (state.isPlaying && play === plays) update({ frame: frame + 1 });
  }
}

/**
 * Selects it, and goes to its best frame unless it is in this one.
 * @param {import("./state.js").Track} track
 */
export function goToTrack(track) {
  const isHere = track.spans.some(({ first, last }) => first <= state.frame && state.frame <= last);
  update({ selected: track.id, frame: isHere ? state.frame : track.best_frame, isPlaying: false });
}

/** @param {Moment} moment */
export function momentKey({ doubt, frame, box }) {
  return [doubt, frame, ...box].join();
}

/** The faces that the export found, and then the plan's doubts. */
export function allMoments() {
  return [...state.exported.visible ?? [], ...state.plan.moments];
}

/** @param {Moment} moment */
export function goToMoment(moment) {
  update({
    moment,
    frame: moment.frame,
    selected: state.plan.tracks.find(({ id }) => id === moment.track)?.id ?? 0,
    seen: [...new Set([...state.seen, momentKey(moment)])],
    isPlaying: false,
  });
}

/**
 * In the order of the list, which wraps around.
 * @param {number} sign
 */
export function stepMoment(sign) {
  const moments = allMoments();
  const key = state.moment && momentKey(state.moment);
  const index = moments.findIndex((moment) => momentKey(moment) === key);
  const next = moments.at(index < 0 ? Math.min(sign, 0) : (index + sign) % moments.length);
  if (next) goToMoment(next);
}
