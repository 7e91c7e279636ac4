// Someone's faces, the least likely first, from which wrong ones are picked and corrected.

import { get } from "../kit/api.js";
import { button, h, holdsFocus, iconButton } from "../kit/dom.js";
import { count, number } from "../kit/format.js";
import { VirtualGrid } from "../kit/grid.js";
import { icon } from "../kit/icons.js";
import { onKeys } from "../kit/keys.js";
import { columns } from "../kit/layouts.js";
import { refreshViewSoon } from "../kit/router.js";
import { detachFaces, moveFaces, rejectFaces } from "./actions.js";
import { askForName } from "./name_field.js";
import { Portrait } from "./portrait.js";

/**
 * @param {AbortSignal} signal
 * @returns {import("./person_view.js").Pane}
 */
export function faceGrid(signal) {
  /** @type {number[]} */
  let faces = [];
  /** @type {Set<number>} */
  const selected = new Set();
  /** Corrected faces that the list may still have. @type {Set<number>} */
  const pending = new Set();
  let lastClicked = 0;

  /** @type {VirtualGrid<{key: number}>} */
  const grid = new VirtualGrid({
    label: "Faces",
    layout: columns({ side: 124, narrowSide: 100, gap: 8 }),
    create: ({ key }, leaving) => createTile(key, leaving),
    signal,
  });

  /**
   * @param {number} face
   * @param {AbortSignal} leaving
   */
  function createTile(face, leaving) {
    const portrait = new Portrait("small", leaving);
    portrait.show(face);
    const onclick = (/** @type {MouseEvent} */ event) => toggle(face, event.shiftKey);
    const box = h(
      "button",
      { class: "tickable", role: "checkbox", "aria-label": `Face ${face}`, onclick },
      portrait.element,
      h("span", { class: "tick" }, icon("check")),
    );
    const link = h(
      "a",
      { class: "badge", href: `#/face/${face}`, "aria-label": `Photo of face ${face}` },
      icon("photo"),
    );
    return {
      element: h("div", { class: "face" }, box, link),
      update: () => box.ariaChecked = `${selected.has(face)}`,
    };
  }

  /**
   * @param {number} face
   * @param {boolean} isRange Also those up to the last that was clicked.
   */
  function toggle(face, isRange) {
    const ends = [face, isRange && faces.includes(lastClicked) ? lastClicked : face].map((id) =>
      faces.indexOf(id)
    );
    select(faces.slice(Math.min(...ends), Math.max(...ends) + 1), !selected.has(face));
    lastClicked = face;
  }

  /**
   * @param {number[]} some
   * @param {boolean} isSelected
   */
  function select(some, isSelected) {
    for (const face of some) {
      if (isSelected && !pending.has(face)) selected.add(face);
      else selected.delete(face);
    }
    if (selected.size === 0 && holdsFocus(bar)) grid.focus(Math.max(faces.indexOf(lastClicked), 0));
    bar.hidden = selected.size === 0;
    tally.textContent = `${number(selected.size)} selected`;
    grid.update();
  }

  function show() {
    grid.setItems(faces.filter((face) => !pending.has(face)).map((key) => ({ key })));
  }

  /** @param {(faces: number[]) => Promise<unknown>} correction */
  async function apply(correction) {
    const chosen = [...selected];
    if (chosen.length === 0) return;
    select(chosen, false);
    for (const face of chosen) pending.add(face);
    show();
    await correction(chosen);
    await refreshViewSoon();
    for (const face of chosen) pending.delete(face);
    show();
  }

  async function move() {
    const title = `Move ${count(selected.size, "face")}`;
    const advice = "Choose a person, or type a new name.";
    const choice = selected.size > 0 && await askForName({ title, advice, action: "Move" });
    if (choice) await apply((chosen) => moveFaces(chosen, choice));
  }
  const detach = () => apply(detachFaces);
  const reject = () => apply(rejectFaces);
  const clear = () => select([...selected], false);
  onKeys({ m: move, n: detach, x: reject, Escape: clear, "Ctrl+a": () => select(faces, true) }, signal);

  const tally = h("strong", { role: "status" });
  const bar = h(
    "div",
    { class: "selection", role: "group", "aria-label": "Selected faces", hidden: true },
    h("div", {}, iconButton("close", "Select none", clear), tally),
    button("Move to…", move, { kind: "primary", key: "M" }),
    button("Not them", detach, { key: "N" }),
    button("Not a face", reject, { key: "X" }),
  );

  return {
    element: h("div", { class: "pane" }, bar, grid.element),
    hint: "The least alike come first. Select any that do not belong.",
    async refresh(someone) {
      /** @type {{faces: {id: number}[]}} */
      const reply = await get(`people/${someone.number}/faces`, {}, signal);
      const ranked = new Set(reply.faces.map((face) => face.id));
      // Nothing moves under the hand of someone who is selecting.
      faces = [
        ...new Set([...(selected.size > 0 ? faces.filter((face) => ranked.has(face)) : []), ...ranked]),
      ];
      select([...selected].filter((face) => !ranked.has(face)), false);
      show();
    },
  };
}
