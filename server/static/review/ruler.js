// The timeline's scale: which frames it spans, and the slider along its top.

import { fill, h } from "../kit/dom.js";
import { clock, number } from "../kit/format.js";
import { allMoments, clamp, goTo } from "./navigation.js";
import { frameAt, frameCount, frameName, frameNumber, isVideo, timeOf } from "./source.js";
import { state, update, watch } from "./state.js";

const FEWEST_FRAMES = 16;

/**
 * Places an element of a lane over these frames. False if they are out of the timeline's range.
 * @param {HTMLElement} element
 * @param {number} first
 * @param {number} last
 */
export function placeSpan(element, first, last) {
  const { range } = state;
  const [start, end] = [first, last + 1].map((frame) => clamp((frame - range.first) / range.count, 0, 1));
  Object.assign(element.style, { left: `${100 * start}%`, width: `${100 * (end - start)}%` });
  return end > start;
}

/**
 * @param {PointerEvent | MouseEvent} event
 * @param {HTMLElement} lane
 */
export function frameUnder(event, lane) {
  const { left, width } = lane.getBoundingClientRect();
  const { first, count } = state.range;
  return first + clamp(Math.floor(count * (event.clientX - left) / width), 0, count - 1);
}

/** @param {number} count Frames, around the present one. */
function setRange(count) {
  update({ range: { first: clamp(state.frame - (count >> 1), 0, frameCount() - count), count } });
}

/** @param {number} sign Positive to zoom in. */
function countAfterZoom(sign) {
  return Math.min(Math.max(Math.ceil(state.range.count * 3 ** -sign), FEWEST_FRAMES), frameCount());
}

/** @param {number} sign */
export function canZoom(sign) {
  return countAfterZoom(sign) !== state.range.count;
}

/** @param {number} sign */
export function zoomTimeline(sign) {
  setRange(countAfterZoom(sign));
}

/**
 * Round times, or numbers of photos.
 * @param {number} most
 * @returns {[number, string][]} The frame and the label of each.
 */
function ticks(most) {
  const first = state.range.first;
  const last = first + state.range.count - 1;
  const [start, end] = isVideo() ? [timeOf(first), timeOf(last)] : [first + 1, last + 1];
  const steps = isVideo()
    ? [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600]
    : [1, 2, 5, 10, 20, 50, 100, 500];
  const step = steps.find((each) => (end - start) / each <= most) ?? Math.ceil((end - start) / most);
  const values = [];
  for (let value = step * Math.ceil(start / step); value <= end; value += step) values.push(value);
  return values.map((value) => isVideo() ? [frameAt(value), clock(value)] : [value - 1, number(value)]);
}

export function ruler() {
  const TICK_WIDTH = 72;
  const element = h("div", {
    class: "ruler lane",
    role: "slider",
    tabindex: 0,
    "aria-label": isVideo() ? "Time" : "Photo",
    "aria-valuemin": 0,
    "aria-valuemax": frameCount() - 1,
  });
  element.onpointerdown = (down) => {
    element.setPointerCapture(down.pointerId);
    goTo(frameUnder(down, element));
  };
  element.onpointermove = (move) =>
    element.hasPointerCapture(move.pointerId) && goTo(frameUnder(move, element));

  const draw = () => {
    const labels = ticks(Math.max(element.clientWidth / TICK_WIDTH, 1)).map(([frame, text]) => {
      const label = h("span", { class: "tick" }, text);
      return placeSpan(label, frame, frame) && label;
    });
    const marks = allMoments().map((moment) => {
      const mark = h("span", { class: "doubt", "data-doubt": moment.doubt });
      return placeSpan(mark, moment.first_frame, moment.last_frame) && mark;
    });
    fill(element, ...labels, ...marks.reverse());
  };
  new ResizeObserver(draw).observe(element);
  watch(["range", "plan", "exported"], draw);
  watch(["frame"], () => {
    const { frame, range } = state;
    element.ariaValueNow = `${frame}`;
    element.ariaValueText = `${frameName(frame)}, ${frameNumber(frame)}`;
    if (frame < range.first || frame >= range.first + range.count) setRange(range.count);
  });
  return element;
}
