// A row for each track within the timeline's range: its thumbnail, its cover switch and its spans.

import { fill, h, iconButton } from "../kit/dom.js";
import { count, number } from "../kit/format.js";
import { VirtualGrid } from "../kit/grid.js";
import { rows } from "../kit/layouts.js";
import { toggleCover } from "./edits.js";
import { clamp, goTo, goToTrack } from "./navigation.js";
import { canZoom, frameUnder, placeSpan, ruler, zoomTimeline } from "./ruler.js";
import { state, update, watch } from "./state.js";
import { thumbnail } from "./thumbnail.js";
import { coverName, extentName, isCovered, trackName } from "./tracks.js";
import { setUsable, toggle } from "./widgets.js";

/** @typedef {{key: number, track: import("./state.js").Track}} Row */

const ROW_HEIGHT = 52;

/**
 * @param {Row} row
 * @param {AbortSignal} signal
 */
function trackRow({ track }, signal) {
  const picture = thumbnail(signal);
  const cover = h("small", {});
  const name = h(
    "button",
    { type: "button", class: "who", onclick: () => goToTrack(track) },
    picture.element,
    h("span", {}, h("span", { class: "one-line" }, trackName(track)), cover),
  );
  const coverSwitch = toggle(`Cover ${trackName(track)}`, () => toggleCover(track));
  const lane = h("div", { class: "lane", role: "img" });
  lane.onclick = (event) => {
    goTo(frameUnder(event, lane));
    update({ selected: track.id });
  };
  const element = h(
    "div",
    { class: "row", "data-track": track.id },
    h("div", { class: "head" }, name, coverSwitch),
    lane,
  );
  let drawnRange = {};
  return {
    element,
    update(/** @type {Row} */ row) {
      name.ariaPressed = `${track.id === state.selected}`;
      if (row.track === track && state.range === drawnRange) return;
      [track, drawnRange] = [row.track, state.range];
      picture.set(track);
      cover.textContent = coverName(track);
      coverSwitch.ariaChecked = `${isCovered(track)}`;
      element.classList.toggle("clear", !isCovered(track));
      lane.ariaLabel = extentName(track);
      fill(
        lane,
        ...track.spans.map(({ first, last, covered }) => {
          const span = h("span", { class: covered ? "span" : "span clear" });
          return placeSpan(span, first, last) && span;
        }),
      );
    },
  };
}

/** Drawn boxes come first. */
function tracksInRange() {
  const { first, count } = state.range;
  return state.plan.tracks
    .filter(({ spans }) => spans.some((span) => span.last >= first && span.first < first + count))
    .sort((a, b) => Number(b.drawn) - Number(a.drawn));
}

export function timeline() {
  const scroller = h("div", { class: "rows" });
  /** @type {VirtualGrid<Row>} */
  const grid = new VirtualGrid({
    label: "People and boxes",
    layout: rows(ROW_HEIGHT),
    create: trackRow,
    scroller,
    isList: true,
    signal: new AbortController().signal,
  });
  const title = h("h2", { class: "one-line" });
  const zoomOut = iconButton("minus", "Zoom the timeline out", () => zoomTimeline(-1));
  const zoomIn = iconButton("plus", "Zoom the timeline in", () => zoomTimeline(1));
  const empty = h("p", { class: "empty soft" });
  const playhead = h("div", { class: "playhead" });
  fill(scroller, grid.element, empty);

  watch(["plan", "range"], () => {
    const [tracks, all] = [tracksInRange(), state.plan.tracks.length];
    grid.setItems(tracks.map((track) => ({ key: track.id, track })));
    title.textContent = tracks.length < all
      ? `${number(tracks.length)} of ${number(all)}`
      : count(all, "track");
    empty.hidden = tracks.length > 0;
    empty.textContent = all > 0
      ? "Nothing is covered in this stretch. Zoom out to see the rest."
      : "Nothing is covered. If something should be, add a box on it.";
    setUsable(zoomOut, canZoom(-1));
    setUsable(zoomIn, canZoom(1));
  });
  watch(["selected"], () => {
    grid.update();
    const top = ROW_HEIGHT * grid.items.findIndex(({ key }) => key === state.selected);
    if (top >= 0) {
      scroller.scrollTop = clamp(scroller.scrollTop, top + ROW_HEIGHT - scroller.clientHeight, top);
    }
  });
  watch(["frame", "range"], () => placeSpan(playhead, state.frame, state.frame));
  return h(
    "section",
    { class: "timeline", "aria-label": "Timeline" },
    h("div", { class: "row scale" }, h("div", { class: "head" }, title, zoomOut, zoomIn), ruler()),
    scroller,
    h("div", { class: "row overlay" }, h("div"), h("div", { class: "lane" }, playhead)),
  );
}
