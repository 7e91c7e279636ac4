// The panel of the selected track, with what can be done to it.

import { button, h, holdsFocus } from "../kit/dom.js";
import { canTrim, deleteSelected, followSelected, toggleCover, trimSelected } from "./edits.js";
import { isVideo } from "./source.js";
import { placeSelectedBox } from "./stage.js";
import { selectedBox, selectedTrack, watch } from "./state.js";
import { thumbnail } from "./thumbnail.js";
import { extentName, isCovered, trackName } from "./tracks.js";
import { setUsable, toggle } from "./widgets.js";

export function toggleSelectedCover() {
  const track = selectedTrack();
  if (track) toggleCover(track);
}

export function selectionPanel() {
  const picture = thumbnail();
  const [name, extent] = [h("h2"), h("p", { class: "soft one-line" })];
  const cover = toggle("Cover the selection", toggleSelectedCover);
  const move = button("Move", placeSelectedBox, { key: "M" });
  const follow = button("Follow", followSelected, { key: "F" });
  const start = button("Start here", () => trimSelected("start"), { key: "[" });
  const end = button("End here", () => trimSelected("end"), { key: "]" });
  follow.title = "Track what is in the box from this frame on";
  const details = h(
    "div",
    { class: "stack" },
    h("div", { class: "identity" }, picture.element, h("div", {}, name, extent), cover),
    isVideo() && h("div", { class: "actions" }, start, end),
    h(
      "div",
      { class: "actions" },
      move,
      isVideo() && follow,
      button("Delete", deleteSelected, { kind: "delete", key: "Del" }),
    ),
  );
  const hint = h(
    "div",
    { class: "hint" },
    h("h2", {}, "Nothing is selected"),
    h(
      "p",
      { class: "soft" },
      "Choose a box to move or delete it. Switch a person off to leave them clear. " +
        "Add a box on anything that was missed.",
    ),
  );
  const element = h(
    "section",
    { class: "panel selection", "aria-label": "Selection", tabindex: -1 },
    hint,
    details,
  );

  watch(["plan", "selected", "frame", "shown"], () => {
    const track = selectedTrack();
    if (!track && holdsFocus(details)) element.focus();
    element.classList.toggle("is-empty", !track);
    if (!track) return;
    picture.set(track);
    name.textContent = trackName(track);
    extent.textContent = extentName(track);
    cover.ariaChecked = `${isCovered(track)}`;
    move.children[0].textContent = selectedBox() ? "Move" : "Place";
    setUsable(follow, !!selectedBox());
    setUsable(start, canTrim("start"));
    setUsable(end, canTrim("end"));
  });
  return element;
}
