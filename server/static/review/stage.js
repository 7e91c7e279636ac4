// The frame, with and without its covers.

import { drawBox } from "../kit/boxes.js";
import { button, fill, h, notice } from "../kit/dom.js";
import { sentence } from "../kit/format.js";
import { inWholePixels } from "./dragging.js";
import { addBox, moveBox } from "./edits.js";
import { showFrame } from "./frames.js";
import { outlines } from "./outlines.js";
import { aspectOf, fileOf, frameName, isVideo } from "./source.js";
import { selectedBox, selectedTrack, state, update, watch } from "./state.js";

const MAGNIFICATION = 3;

/** @typedef {ReturnType<typeof pane>} Pane */

/** @type {Pane[]} */
let panes = [];
/** @type {(() => void) | undefined} */
let cancelDrawing;

/**
 * @param {"original" | "preview"} kind
 * @param {string} caption
 */
function pane(kind, caption) {
  const canvas = h("canvas", { role: "img" });
  const picture = h("div", { class: "picture" }, canvas, outlines());
  const scroller = h("div", { class: "scroller" }, picture);
  const element = h("figure", { class: `pane ${kind}` }, scroller, h("figcaption", {}, caption));
  watch(["shown"], () => {
    const bitmap = state.shown?.[kind];
    element.hidden = !bitmap;
    if (!bitmap || !state.shown) return;
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
    canvas.ariaLabel = `${caption}: ${frameName(state.shown.frame)}`;
  });
  return { element, scroller, picture };
}

/** The place that is being checked, or else the selected box. */
function boxOfInterest() {
  const { moment, shown } = state;
  return moment && moment.frame === shown?.frame ? moment.box : selectedBox();
}

/** @param {boolean} always Otherwise only a box that is out of sight is brought to the middle. */
function centreMagnified(always) {
  const box = boxOfInterest();
  if (!state.isMagnified || !state.shown || !(box || always)) return;
  const { width, height } = fileOf(state.shown.frame);
  const [x, y] = box ? [(box[0] + box[2] / 2) / width, (box[1] + box[3] / 2) / height] : [0.5, 0.5];
  for (const { scroller, picture } of panes) {
    const left = x * picture.offsetWidth - scroller.clientWidth / 2;
    const top = y * picture.offsetHeight - scroller.clientHeight / 2;
    const isOut = Math.abs(left - scroller.scrollLeft) > scroller.clientWidth / 2 ||
      Math.abs(top - scroller.scrollTop) > scroller.clientHeight / 2;
    if (always || isOut) scroller.scrollTo(left, top);
  }
}

/**
 * Lets the user place a box with a pointer or the keys.
 * @param {import("./state.js").Box} [start]
 */
async function askForBox(start) {
  const surface = panes.findLast(({ element }) => !element.hidden)?.picture;
  if (!surface || !state.shown) return null;
  const focused = document.activeElement;
  const { drawn, cancel } = drawBox(surface, fileOf(state.shown.frame), start);
  cancelDrawing = cancel;
  update({ isDrawing: true, isPlaying: false });
  const box = await drawn;
  update({ isDrawing: false });
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  return box && { frame: state.shown.frame, box: inWholePixels(box) };
}

/**
 * A moment's box is that of the bare face, and a drawn box gets no margin.
 * @param {import("./state.js").Box} box
 */
function withMargin([x, y, width, height]) {
  return [x - width / 4, y - height / 4, 1.5 * width, 1.5 * height];
}

/** At a moment to check, the new box starts on its place. A second call cancels. */
export async function drawNewBox() {
  if (state.isDrawing) return cancelDrawing?.();
  await showFrame();
  const { moment, frame } = state;
  const drawn = await askForBox(moment?.frame === frame ? withMargin(moment.box) : undefined);
  if (drawn) await addBox(drawn.frame, drawn.box);
}

/** It also gives the selected track a box in a frame where it has none. */
export async function placeSelectedBox() {
  if (state.isDrawing) return cancelDrawing?.();
  await showFrame();
  const track = selectedTrack();
  const drawn = track && await askForBox(selectedBox());
  if (drawn) await moveBox(track.id, drawn.frame, drawn.box);
}

/** @param {HTMLElement} element */
function measure(element) {
  const [STEP, LARGEST] = [320, 3840];
  const aspect = aspectOf(state.frame);
  const { clientWidth: width, clientHeight: height } = element;
  const isStacked = width / height < aspect;
  element.classList.toggle("stacked", isStacked);
  // Photos differ in shape, so each gets enough for the whole stage.
  const fitted = Math.min(width, height * aspect) / Math.min(aspect, 1);
  const side = (isVideo() ? fitted : Math.max(width, height)) * (state.isMagnified ? MAGNIFICATION : 1);
  update({ pictureSize: Math.min(STEP * Math.ceil(side * devicePixelRatio / STEP), LARGEST) });
}

export function stage() {
  panes = [pane("original", "Original"), pane("preview", "Preview")];
  const failure = h("div", { class: "failure", role: "alert" });
  const advice = h(
    "p",
    { class: "advice" },
    "Drag to draw the box",
    h("span", { class: "for-keyboards" }, ", or use the arrows, Shift+arrows and Enter. Esc cancels"),
    ".",
  );
  const element = h("div", { class: "stage" }, ...panes.map((each) => each.element), failure, advice);
  for (const [index, { scroller }] of panes.entries()) {
    scroller.onscroll = () => panes[1 - index].scroller.scrollTo(scroller.scrollLeft, scroller.scrollTop);
  }
  new ResizeObserver(() => measure(element)).observe(element);

  watch(["frame", "view"], () => cancelDrawing?.());
  watch(["isDrawing"], () => advice.hidden = !state.isDrawing);
  watch(["frame", "shown"], () => element.ariaBusy = `${state.shown?.frame !== state.frame}`);
  watch(["shown"], () => {
    const { shown } = state;
    failure.hidden = !shown?.error;
    if (!shown) return;
    element.dataset.frame = `${shown.frame}`;
    element.style.setProperty("--aspect", `${aspectOf(shown.frame)}`);
    if (!shown.error) return centreMagnified(false);
    const title = `This ${isVideo() ? "frame" : "photo"} cannot be shown`;
    fill(failure, notice("warning", title, sentence(shown.error), button("Try again", showFrame)));
  });
  watch(["isMagnified"], () => {
    element.style.setProperty("--zoom", `${state.isMagnified ? MAGNIFICATION : 1}`);
    element.classList.toggle("magnified", state.isMagnified);
    for (const { scroller } of panes) scroller.tabIndex = state.isMagnified ? 0 : -1;
    if (element.isConnected) measure(element);
    centreMagnified(true);
  });
  watch(["selected", "moment"], () => centreMagnified(false));
  return element;
}
