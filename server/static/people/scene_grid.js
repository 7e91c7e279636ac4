// Someone's scenes in videos.

import { get } from "../kit/api.js";
import { fill, h, notice } from "../kit/dom.js";
import { clock, date, fileName } from "../kit/format.js";
import { VirtualGrid } from "../kit/grid.js";
import { icon } from "../kit/icons.js";
import { columns } from "../kit/layouts.js";
import { inTurn } from "../kit/pictures.js";
import { Portrait } from "./portrait.js";

/**
 * @param {{key: number, start: number, end: number}} scene
 * @param {AbortSignal} signal
 */
function sceneTile({ key, start, end }, signal) {
  const portrait = new Portrait("large", signal);
  portrait.show(key);
  const time = h("span", { class: "badge" }, icon("play"), `${clock(start)} – ${clock(end)}`);
  const element = h("a", { class: "scene", href: `#/face/${key}` }, h("div", {}, portrait.element, time));
  inTurn("quick", signal, () => get(`faces/${key}`, {}, signal)).then((video) => {
    if (!video) return;
    element.append(
      h("div", { class: "one-line" }, fileName(video.file)),
      h("small", { class: "soft" }, date(video.taken, "day")),
    );
  });
  return { element };
}

/**
 * @param {AbortSignal} signal
 * @returns {import("./person_view.js").Pane}
 */
export function sceneGrid(signal) {
  const layout = columns({ side: 164, narrowSide: 140, gap: 18, caption: 48 });
  const grid = new VirtualGrid({ label: "Scenes", layout, create: sceneTile, signal });
  const empty = h("div");
  return {
    element: h("div", { class: "pane" }, grid.element, empty),
    hint: "Each scene plays from where they appear.",
    async refresh(someone) {
      /** @type {{faces: {id: number, start?: number, end?: number}[]}} */
      const { faces } = await get(`people/${someone.number}/faces`, {}, signal);
      const scenes = faces.filter((face) => "start" in face).map(({ id, start, end }) => ({
        key: id,
        start,
        end,
      }));
      grid.setItems(scenes.sort((a, b) => a.key - b.key));
      fill(
        empty,
        scenes.length === 0 && notice("play", "Not in any video", "Videos in your folders are read too."),
      );
    },
  };
}
