// Boxes over a picture, and drawing one with a pointer or the keyboard.

import { h } from "./dom.js";

/** @typedef {number[]} Box x, y, width and height, in pixels of the picture. */
/** @typedef {{width: number, height: number}} Size */

/**
 * @param {HTMLElement} element Its parent has the picture's shape.
 * @param {Box} box
 * @param {Size} size Of the picture.
 */
export function placeBox(element, box, size) {
  const [left, top, width, height] = box.map((value, i) =>
    `${100 * value / (i % 2 ? size.height : size.width)}%`
  );
  Object.assign(element.style, { left, top, width, height });
}

/**
 * Lets the user drag a box, or move one with the arrow keys and resize it with Shift.
 * @param {HTMLElement} surface It has the picture's shape.
 * @param {Size} size Of the picture.
 * @param {Box} [start] Where the keys begin; by default in the middle.
 * @returns {{drawn: Promise<Box | null>, cancel: () => void}} The box is null after Escape or `cancel`.
 */
export function drawBox(surface, size, start) {
  const LEAST_DRAG = 8; // Pixels of the screen.
  const side = start ? Math.min(start[2], start[3]) : Math.min(size.width, size.height) / 5;
  let box = start ? [...start] : [(size.width - side) / 2, (size.height - side) / 2, side, side];
  const outline = h("div", { class: "box drawn" });
  const label = `${start ? "The" : "A new"} box. ` +
    "Arrow keys move it, Shift and arrow keys resize it, Enter takes it, Escape cancels.";
  const layer = h(
    "div",
    { class: "drawing", tabindex: 0, role: "application", "aria-label": label },
    outline,
  );
  const clamp = (/** @type {number} */ value, least = 0, most = 1) => Math.min(Math.max(value, least), most);
  /** @param {PointerEvent} event */
  const pointOf = (event) => {
    const { left, top, width, height } = layer.getBoundingClientRect();
    return [
      size.width * clamp((event.clientX - left) / width),
      size.height * clamp((event.clientY - top) / height),
    ];
  };
  /** @type {(box: Box | null) => void} */
  let finish = () => {};
  const drawn = new Promise((resolve) => finish = resolve).finally(() => layer.remove());

  layer.onpointerdown = (down) => {
    const [x0, y0] = pointOf(down);
    layer.setPointerCapture(down.pointerId);
    layer.onpointermove = (move) => {
      const [x, y] = pointOf(move);
      box = [Math.min(x, x0), Math.min(y, y0), Math.abs(x - x0), Math.abs(y - y0)];
      placeBox(outline, box, size);
    };
    layer.onpointerup = layer.onpointercancel = (up) => {
      layer.onpointermove = layer.onpointerup = null;
      const dragged = Math.min(Math.abs(up.clientX - down.clientX), Math.abs(up.clientY - down.clientY));
      if (up.type === "pointerup" && dragged >= LEAST_DRAG) finish(box);
    };
  };
  layer.onkeydown = (event) => {
    const arrow = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] }[event.key];
    if (!arrow && event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    if (!arrow) return finish(event.key === "Enter" ? box : null);
    const [axis, sign] = arrow;
    const [extent, step] = [axis === 0 ? size.width : size.height, side / 10];
    if (event.shiftKey) box[axis + 2] = clamp(box[axis + 2] + sign * step, step, extent - box[axis]);
    else box[axis] = clamp(box[axis] + sign * step, 0, extent - box[axis + 2]);
    placeBox(outline, box, size);
  };
  placeBox(outline, box, size);
  surface.append(layer);
  layer.focus();
  return { drawn, cancel: () => finish(null) };
}
