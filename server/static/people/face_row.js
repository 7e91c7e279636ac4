// One face in the list beside a photo: who it is, and the ways to correct that.

import { menu } from "../kit/dialog.js";
import { button, h, iconButton } from "../kit/dom.js";
import { clock } from "../kit/format.js";
import { detachFaces, giveName, moveFaces, rejectFaces } from "./actions.js";
import { askForName, nameField } from "./name_field.js";
import { Portrait } from "./portrait.js";

/**
 * @param {import("./model.js").Face} face
 * @param {(() => void) | null} play For a scene.
 * @param {() => void} onNamed
 * @param {AbortSignal} signal
 */
export function faceRow(face, play, onNamed, signal) {
  const { id, name, person, group } = face;
  const portrait = new Portrait("small", signal);
  portrait.show(id);

  /** The name goes to the face's whole group, as it does among the people. */
  const field = name ? null : nameField({
    label: `Name for face ${id}`,
    onSubmit(choice) {
      if (!field || !choice.name) return;
      field.input.value = "";
      onNamed();
      if (group) giveName({ number: group, person: null, name: null }, choice);
      else moveFaces([id], choice);
    },
  });
  async function move() {
    const choice = await askForName({
      title: "Who is this?",
      advice: "Only this face is moved.",
      action: "Move",
    });
    if (choice) await moveFaces([id], choice);
  }

  const page = `#/person/${person ?? group}`;
  const element = h(
    "li",
    { class: "face-row" },
    h(
      "a",
      { class: "avatar", href: (person ?? group) && page, tabindex: -1, "aria-hidden": "true" },
      portrait.element,
    ),
    h(
      "div",
      {},
      field?.element ?? h("a", { class: "one-line", href: page }, name),
      play && h("small", { class: "soft" }, `${clock(face.start ?? 0)} – ${clock(face.end ?? 0)}`),
    ),
    play && iconButton("play", `Play from ${clock(face.start ?? 0)}`, play),
    menu(
      `Correct ${name ?? `face ${id}`}`,
      button(name ? "Someone else…" : "Name only this face…", move),
      button(name ? "Not them" : "Take out of its group", () => detachFaces([id])),
      button("Not a face", () => rejectFaces([id])),
    ),
  );
  return { element, input: field?.input };
}
