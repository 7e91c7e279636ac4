// Moving and resizing a box with a pointer.

import { placeBox } from "../kit/boxes.js";
import { clamp } from "./navigation.js";

/** @typedef {import("../kit/boxes.js").Box} Box */
/** @typedef {import("../kit/boxes.js").Size} Size */

const LEAST_DRAG = 4; // Pixels of the screen.

/**
 * Rounds its edges, not its size.
 * @param {Box} box
 */
export function inWholePixels([x, y, width, height]) {
  const [left, top, right, bottom] = [x, y, x + width, y + height].map(Math.round);
  return [left, top, Math.max(1, right - left), Math.max(1, bottom - top)];
}

/**
 * Where the pointer is, in pixels of the picture.
 * @param {PointerEvent} event
 * @param {HTMLElement} surface It has the picture's shape.
 * @param {Size} size
 */
export function pointOf(event, surface, size) {
  const { left, top, width, height } = surface.getBoundingClientRect();
  return [
    size.width * clamp((event.clientX - left) / width, 0, 1),
    size.height * clamp((event.clientY - top) / height, 0, 1),
  ];
}

/**
 * @param {Box} box
 * @param {string} corner Such as "nw"; empty moves the whole box.
 * @param {number} dx
 * @param {number} dy
 */
function dragged([x, y, width, height], corner, dx, dy) {
  if (!corner) return [x + dx, y + dy, width, height];
  const [x0, x1] = corner.includes("w") ? [x + dx, x + width] : [x, x + width + dx];
  const [y0, y1] = corner.includes("n") ? [y + dy, y + height] : [y, y + height + dy];
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
}

/**
 * Has `outline` follow the pointer until it is released.
 * @param {PointerEvent} down
 * @param {{surface: HTMLElement, size: Size, outline: HTMLElement, box: Box, corner: string}} what
 * @returns {Promise<Box | null>} Null after a mere click, or Escape.
 */
export function dragBox(down, { surface, size, outline, box, corner }) {
  const [startX, startY] = pointOf(down, surface, size);
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  /** @type {Box | null} */
  let result = null;
  return new Promise((resolve) => {
    const finish = (/** @type {Box | null} */ last) => {
      listening.abort();
      placeBox(outline, last ?? box, size);
      resolve(last);
    };
    addEventListener("pointermove", (move) => {
      if (!result && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < LEAST_DRAG) {
        return;
      }
      const [x, y] = pointOf(move, surface, size);
      result = inWholePixels(dragged(box, corner, x - startX, y - startY));
      placeBox(outline, result, size);
    }, options);
    addEventListener("pointerup", () => finish(result), options);
    addEventListener("pointercancel", () => finish(null), options);
    addEventListener("keydown", (event) => {
      event.preventDefault();
      if (event.key === "Escape") finish(null);
    }, options);
  });
}
