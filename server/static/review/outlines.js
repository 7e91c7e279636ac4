// The boxes over a picture: each track's, the place of a moment to check, and one that is being saved.

import { placeBox } from "../kit/boxes.js";
import { arrange, h } from "../kit/dom.js";
import { dragBox, pointOf } from "./dragging.js";
import { addBox, moveBox } from "./edits.js";
import { goTo } from "./navigation.js";
import { fileOf } from "./source.js";
import { selectedBox, state, update, watch } from "./state.js";
import { trackName } from "./tracks.js";

/** @param {number} track */
function trackOutline(track) {
  return h(
    "button",
    { type: "button", class: "outline", onclick: () => update({ selected: track }) },
    h("span", { class: "tag" }),
    ...["nw", "ne", "sw", "se"].map((corner) => h("span", { class: "corner", "data-corner": corner })),
  );
}

/**
 * The box that the track is about to have in this frame, if an edit of it is under way.
 * @param {number} track
 * @param {number} frame
 */
function pendingBox(track, frame) {
  const { pending } = state;
  return pending?.track === track && pending.frame === frame ? pending.box : undefined;
}

/**
 * @param {PointerEvent} down
 * @param {number} frame
 * @param {HTMLElement} surface
 * @param {HTMLElement} outline The selected one.
 */
async function moveFrom(down, frame, surface, outline) {
  const track = state.selected;
  const start = pendingBox(track, frame) ?? selectedBox();
  const corner = /** @type {HTMLElement} */ (down.target).dataset.corner ?? "";
  const box = start && await dragBox(down, { surface, size: fileOf(frame), outline, box: start, corner });
  if (box) moveBox(track, frame, box);
}

/**
 * @param {PointerEvent} down
 * @param {number} frame
 * @param {HTMLElement} surface
 * @param {HTMLElement} outline It shows the new box meanwhile.
 */
async function drawFrom(down, frame, surface, outline) {
  const LEAST_SIDE = 3;
  const size = fileOf(frame);
  const start = [...pointOf(down, surface, size), 0, 0];
  placeBox(outline, start, size);
  outline.hidden = false;
  const box = await dragBox(down, { surface, size, outline, box: start, corner: "se" });
  outline.hidden = true;
  if (box && Math.min(box[2], box[3]) >= LEAST_SIDE) addBox(frame, box);
  else if (down.target === surface) update({ selected: 0 });
}

/** A layer of the picture's shape. */
export function outlines() {
  const layer = h("div", { class: "outlines" });
  const mark = h("div", { class: "mark" });
  const unsaved = h("div", { class: "sketch unsaved" });
  const sketch = h("div", { class: "sketch", hidden: true });
  /** @type {Map<number, HTMLElement>} */
  let byTrack = new Map();

  // Only the selected box moves, so that a careless click uncovers nobody. Elsewhere a mouse draws, and a
  // finger scrolls.
  layer.onpointerdown = (down) => {
    if (!state.shown || down.button !== 0) return;
    const { frame } = state.shown;
    const selected = byTrack.get(state.selected);
    goTo(frame);
    if (selected?.contains(/** @type {Node} */ (down.target))) moveFrom(down, frame, layer, selected);
    else if (down.pointerType !== "touch") drawFrom(down, frame, layer, sketch);
  };

  watch(["shown", "selected", "moment", "pending"], () => {
    const { shown, moment, pending, selected } = state;
    if (!shown) return;
    const size = fileOf(shown.frame);
    // Small boxes come last, so that they can be reached within large ones.
    const places = shown.boxes.toSorted((a, b) => b.box[2] * b.box[3] - a.box[2] * a.box[3]);
    byTrack = new Map(places.map(({ track, box, covered, drawn }) => {
      const outline = byTrack.get(track) ?? trackOutline(track);
      const name = trackName({ id: track, drawn });
      outline.ariaLabel = `${name}, ${covered ? "covered" : "clear"}`;
      outline.ariaPressed = `${track === selected}`;
      outline.children[0].textContent = covered ? name : `${name}, clear`;
      outline.classList.toggle("clear", !covered);
      outline.classList.toggle("at-top", box[1] < 0.08 * size.height);
      placeBox(outline, pendingBox(track, shown.frame) ?? box, size);
      return [track, outline];
    }));
    mark.hidden = !moment || shown.frame < moment.first_frame || shown.frame > moment.last_frame;
    mark.classList.toggle("approximate", moment?.frame !== shown.frame);
    if (moment) placeBox(mark, moment.box, size);
    unsaved.hidden = pending?.frame !== shown.frame;
    if (pending) placeBox(unsaved, pending.box, size);
    arrange(layer, [...byTrack.values(), mark, unsaved, sketch]);
  });
  return layer;
}
