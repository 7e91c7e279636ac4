// Someone's scenes in videos.

import { get } from "../kit/api.js";
import { fill, h, notice } from "../kit/dom.js";
import { clock, date, fileName } from "../kit/format.js";
import { VirtualGrid } from "../kit/grid.js";
import { icon } from "../kit/icons.js";
import { columns } from "../kit/layouts.js";
import { who } from "./model.js";
import { Portrait } from "./portrait.js";

/** @typedef {{key: number, start: number, end: number}} Scene */

/**
 * @param {Scene} scene
 * @param {AbortSignal} signal
 */
function sceneTile({ key, start, end }, signal) {
  const portrait = new Portrait("large", signal);
  portrait.show(key);
  const time = h("span", { class: "badge" }, icon("play"), `${clock(start)} – ${clock(end)}`);
  return { element: h("a", { class: "scene", href: `#/face/${key}` }, portrait.element, time) };
}

/**
 * @param {AbortSignal} signal
 * @returns {import("./person_view.js").Pane}
 */
export function sceneGrid(signal) {
  const layout = columns({ side: 164, narrowSide: 140, gap: 8 });
  const grid = new VirtualGrid({ label: "Scenes", layout, create: sceneTile, signal });
  const empty = h("div");
  return {
    element: h("div", {}, grid.element, empty),
    hint: "Each scene plays from the moment at which they appear.",
    async refresh(someone) {
      const query = {
        with: who(someone),
        videos: true,
        order: "newest",
        limit: 1000,
        with_hidden: someone.hidden,
      };
      const items = [];
      let after = null;
      do {
        /** @type {{photos: import("./model.js").Photo[], next: number | null}} */
        const page = await get("photos", { ...query, after }, signal);
        for (const { file, taken, faces } of page.photos) {
          items.push({ key: file, heading: `${date(taken, "day")} · ${fileName(file)}` });
          for (const { id, person, group, start, end } of faces) {
            if ((person ?? group) === someone.number) items.push({ key: id, start, end });
          }
        }
        after = page.next;
      } while (after);
      grid.setItems(items);
      fill(
        empty,
        items.length === 0 && notice("play", "Not in any video", "Videos in your folders are read too."),
      );
    },
  };
}
