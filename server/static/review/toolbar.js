// The controls below the picture.

import { button, fill, h, iconButton } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { step, togglePlaying } from "./navigation.js";
import { frameName, frameNumber, isVideo } from "./source.js";
import { drawNewBox } from "./stage.js";
import { state, update, watch } from "./state.js";
import { choices } from "./widgets.js";

export function toolbar() {
  const unit = isVideo() ? "frame" : "photo";
  const play = iconButton("play", "Play", togglePlaying);
  const [name, number] = [h("strong", { class: "one-line" }), h("span", { class: "soft" })];
  const views = choices(
    "View",
    { preview: "Preview", beside: "Both", original: "Original" },
    (view) => update({ view }),
  );
  const magnify = iconButton("search", "Magnify", () => update({ isMagnified: !state.isMagnified }));
  const draw = button("Add a box", drawNewBox, { icon: "box", key: "A" });

  watch(["frame"], () => {
    name.textContent = frameName(state.frame);
    number.textContent = frameNumber(state.frame);
  });
  watch(["isPlaying"], () => {
    fill(play, icon(state.isPlaying ? "pause" : "play"));
    play.title = play.ariaLabel = state.isPlaying ? "Pause" : "Play";
  });
  watch(["view"], () => views.set(state.view));
  watch(["isMagnified"], () => magnify.ariaPressed = `${state.isMagnified}`);
  watch(["isDrawing"], () => draw.ariaPressed = `${state.isDrawing}`);
  return h(
    "div",
    { class: "toolbar" },
    h(
      "div",
      { class: "transport" },
      iconButton("previous", `Previous ${unit}`, () => step(-1)),
      isVideo() && play,
      iconButton("next", `Next ${unit}`, () => step(1)),
      h("p", { class: "position" }, name, number),
    ),
    magnify,
    views.element,
    draw,
  );
}
