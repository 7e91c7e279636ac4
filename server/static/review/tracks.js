// What is said of a track.

import { frameName, isVideo, lengthName } from "./source.js";

/** @typedef {import("./state.js").Track} Track */

/** @param {{id: number, drawn: boolean}} track */
export function trackName({ id, drawn }) {
  return `${drawn ? "Box" : "Person"} ${id}`;
}

/**
 * True only if it is covered in all its frames.
 * @param {Track} track
 */
export function isCovered(track) {
  return track.spans.every((span) => span.covered);
}

/** @param {Track} track */
export function coverName(track) {
  if (isCovered(track)) return "Covered";
  return track.spans.some((span) => span.covered) ? "Partly clear" : "Clear";
}

/**
 * Its first and last frame.
 * @param {Track} track
 */
export function endsOf({ spans }) {
  return [spans[0].first, spans[spans.length - 1].last];
}

/** @param {Track} track */
export function extentName(track) {
  const [first, last] = endsOf(track);
  if (first === last) return frameName(first);
  if (isVideo()) return `${frameName(first)} to ${frameName(last)}`;
  return lengthName(track.spans.reduce((sum, span) => sum + span.last - span.first + 1, 0));
}
