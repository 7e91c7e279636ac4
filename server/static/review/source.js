// The frames of the video, or the photos, and how they are named.

import { clock, count, number } from "../kit/format.js";
import { state } from "./state.js";

export function isVideo() {
  return state.source.times.length > 0;
}

export function frameCount() {
  return isVideo() ? state.source.times.length : state.source.files.length;
}

/** @param {number} frame */
export function fileOf(frame) {
  return state.source.files[isVideo() ? 0 : frame];
}

/**
 * Its width over its height, as it is shown.
 * @param {number} frame
 */
export function aspectOf(frame) {
  const { width, height } = fileOf(frame);
  return state.source.pixel_aspect * width / height || 1;
}

/**
 * In seconds from the first frame.
 * @param {number} frame
 */
export function timeOf(frame) {
  return Math.max(0, state.source.times[frame] - state.source.times[0]);
}

/**
 * The first frame at or after this time, or else the last.
 * @param {number} seconds
 */
export function frameAt(seconds) {
  let [low, high] = [0, frameCount() - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(middle) >= seconds - 1e-6) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Such as 1:05.24, or a photo's name.
 * @param {number} frame
 */
export function frameName(frame) {
  if (!isVideo()) return fileOf(frame).name;
  const hundredths = Math.round(100 * timeOf(frame));
  return `${clock(Math.floor(hundredths / 100))}.${`${hundredths % 100}`.padStart(2, "0")}`;
}

/**
 * Frames count from 0, as in the plan file.
 * @param {number} frame
 */
export function frameNumber(frame) {
  return isVideo() ? `frame ${number(frame)}` : `${number(frame + 1)} of ${number(frameCount())}`;
}

/** @param {number} frames */
export function lengthName(frames) {
  return count(frames, isVideo() ? "frame" : "photo");
}
