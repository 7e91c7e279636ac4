// The boxes over a picture: each track's, the place of a moment to check, and one that is being saved.

import { placeBox } from "../kit/boxes.js";
import { arrange, h } from "../kit/dom.js";
import { dragBox, pointOf } from "./dragging.js";
import { addBox, moveBox } from "./edits.js";
import { goTo } from "./navigation.js";
import { fileOf } from "./source.js";
import { state, update, watch } from "./state.js";
import { trackName } from "./tracks.js";

/**
 * @param {number} track
 * @param {HTMLElement} layer
 */
function trackOutline(track, layer) {
  const corners = ["nw", "ne", "sw", "se"].map((corner) =>
    h("span", { class: "corner", "data-corner": corner })
  );
  const outline = h(
    "button",
    { type: "button", class: "outline", "data-track": track },
    h("span", { class: "tag" }),
    ...corners,
  );
  outline.onclick = () => update({ selected: track });
  outline.onpointerdown = async (down) => {
    const { shown } = state;
    const start = shown?.boxes.find((place) => place.track === track)?.box;
    // A finger first selects, so that it can still scroll the page.
    if (!shown || !start || down.button !== 0 || (down.pointerType === "touch" && state.selected !== track)) {
      return;
    }
    goTo(shown.frame);
    update({ selected: track });
    const corner = /** @type {HTMLElement} */ (down.target).dataset.corner ?? "";
    const box = await dragBox(down, {
      surface: layer,
      size: fileOf(shown.frame),
      outline,
      box: start,
      corner,
    });
    if (box) moveBox(track, shown.frame, box);
  };
  return outline;
}

/**
 * A drag that begins on no box draws one, and a click there selects nothing.
 * @param {PointerEvent} down
 * @param {HTMLElement} layer
 * @param {HTMLElement} outline
 */
async function drawFrom(down, layer, outline) {
  const LEAST_SIDE = 3;
  const { shown } = state;
  if (!shown || down.target !== layer || down.button !== 0 || down.pointerType === "touch") return;
  goTo(shown.frame);
  const size = fileOf(shown.frame);
  const start = [...pointOf(down, layer, size), 0, 0];
  placeBox(outline, start, size);
  outline.hidden = false;
  const box = await dragBox(down, { surface: layer, size, outline, box: start, corner: "se" });
  outline.hidden = true;
  if (box && Math.min(box[2], box[3]) >= LEAST_SIDE) addBox(shown.frame, box);
  else update({ selected: 0 });
}

/** A layer of the picture's shape. */
export function outlines() {
  const layer = h("div", { class: "outlines" });
  const mark = h("div", { class: "mark" });
  const unsaved = h("div", { class: "sketch unsaved" });
  const sketch = h("div", { class: "sketch", hidden: true });
  /** @type {Map<number, HTMLElement>} */
  let byTrack = new Map();
  layer.onpointerdown = (down) => drawFrom(down, layer, sketch);

  watch(["shown", "selected", "moment", "pending"], () => {
    const { shown, moment, pending, selected } = state;
    if (!shown) return;
    const size = fileOf(shown.frame);
    const isPending = pending?.frame === shown.frame;
    // Small boxes come last, so that they can be reached within large ones.
    const places = shown.boxes.toSorted((a, b) => b.box[2] * b.box[3] - a.box[2] * a.box[3]);
    byTrack = new Map(places.map(({ track, box, covered, drawn }) => {
      const outline = byTrack.get(track) ?? trackOutline(track, layer);
      const name = trackName({ id: track, drawn });
      outline.ariaLabel = `${name}, ${covered ? "covered" : "clear"}`;
      outline.ariaPressed = `${track === selected}`;
      outline.children[0].textContent = covered ? name : `${name}, clear`;
      outline.classList.toggle("clear", !covered);
      outline.classList.toggle("at-top", box[1] < 0.08 * size.height);
      placeBox(outline, isPending && pending.track === track ? pending.box : box, size);
      return [track, outline];
    }));
    mark.hidden = !moment || shown.frame < moment.first_frame || shown.frame > moment.last_frame;
    if (moment) placeBox(mark, moment.box, size);
    unsaved.hidden = !isPending;
    if (pending) placeBox(unsaved, pending.box, size);
    arrange(layer, [mark, ...byTrack.values(), unsaved, sketch]);
  });
  return layer;
}
