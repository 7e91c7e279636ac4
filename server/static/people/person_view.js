// A person or a group: their faces, photos and scenes.

import { get, queryString } from "../kit/api.js";
import { menu } from "../kit/dialog.js";
import { button, fill, h, holdsFocus, notice, tabs } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { redirect, setTitle } from "../kit/router.js";
import { forget, giveName, removeName, toggleHidden } from "./actions.js";
import { faceGrid } from "./face_grid.js";
import { nameOf, who } from "./model.js";
import { askForName, nameField } from "./name_field.js";
import { PhotoGrid } from "./photo_grid.js";
import { Portrait } from "./portrait.js";
import { sceneGrid } from "./scene_grid.js";

/** @typedef {import("./model.js").Someone} Someone */
/** @typedef {{element: HTMLElement, hint: string, refresh: (someone: Someone) => Promise<unknown>}} Pane */

/**
 * @param {AbortSignal} signal
 * @returns {Pane}
 */
function photoPane(signal) {
  const grid = new PhotoGrid(notice("photo", "No photos", "They are in none of the indexed photos."), signal);
  return {
    element: grid.element,
    hint: "",
    refresh: (someone) => grid.show({ with: who(someone), with_hidden: someone.hidden }),
  };
}

const TABS = [
  { id: "", text: "Faces", create: faceGrid },
  { id: "photos", text: "Photos", create: photoPane },
  { id: "videos", text: "Videos", create: sceneGrid },
];

/**
 * @param {import("../kit/router.js").Route} route
 * @returns {import("../kit/router.js").View}
 */
export function personView({ id, query, signal }) {
  const tab = TABS.find((each) => each.id === query.get("show")) ?? TABS[0];
  const pane = tab.create(signal);
  /** @type {Someone} */
  let someone;
  /** As they were when the typing of a name began. @type {Someone | null} */
  let seen = null;
  const portrait = new Portrait("large", signal);
  const title = h("h1", { tabindex: -1 }, "\u00a0");
  const summary = h("p", { class: "soft" }, "\u00a0");
  const actions = h("div", { class: "button-row" });
  const field = nameField({
    label: "Name",
    async onSubmit(choice) {
      const subject = seen;
      if (!subject || !choice.name) return;
      [seen, field.input.value] = [null, ""];
      title.focus();
      await giveName(subject, choice);
    },
  });
  field.input.addEventListener("input", () => seen = field.input.value ? seen ?? someone : null);
  field.element.hidden = true;

  async function rename() {
    const subject = someone;
    const advice = "If someone else has the name, the two become one person.";
    const choice = await askForName({
      title: "Rename or merge",
      advice,
      action: "Save",
      name: subject.name ?? "",
    });
    const named = choice && await giveName(subject, choice);
    if (named && named.number !== subject.number && !signal.aborted) redirect(`#/person/${named.number}`);
  }

  /** @param {(someone: Someone) => Promise<unknown>} correction After it, they are no more. */
  async function leaveAfter(correction) {
    if (await correction(someone) && !signal.aborted) redirect("#/people");
  }

  function showActions() {
    const hadFocus = holdsFocus(actions);
    const { name, hidden } = someone;
    const review = h(
      "a",
      { class: "button", href: `#/review/grid${queryString({ who: who(someone) })}` },
      "Find more",
    );
    const more = [
      button(hidden ? "Bring back" : "Hide", () => toggleHidden(someone)),
      ...(name ? [button("Remove the name", () => leaveAfter(removeName))] : []),
      button("Forget…", () => leaveAfter(forget), { kind: "problem" }),
    ];
    fill(actions, name && button("Rename", rename), !hidden && review, menu("More", ...more));
    if (hadFocus) actions.querySelector("summary")?.focus();
  }

  async function refresh() {
    const before = someone;
    someone = await get(`people/${id}`, {}, signal);
    setTitle(nameOf(someone));
    portrait.showSomeone(someone);
    title.textContent = someone.name ?? "Who is this?";
    summary.textContent = count(someone.faces, "face") + (someone.hidden ? " · hidden" : "");
    field.element.hidden = someone.name !== null && !seen;
    if (someone.number !== before?.number || someone.hidden !== before.hidden) showActions();
    await pane.refresh(someone);
  }

  const links = TABS.map((each) => ({
    text: each.text,
    href: `#/person/${id}${queryString({ show: each.id })}`,
    isCurrent: each === tab,
  }));
  const element = h(
    "div",
    {},
    h(
      "div",
      { class: "heading person" },
      h("span", { class: "avatar" }, portrait.element),
      h("div", {}, title, summary, field.element),
      actions,
    ),
    h(
      "div",
      { class: "toolbar" },
      tabs("What to show", links),
      pane.hint && h("p", { class: "soft hint" }, pane.hint),
    ),
    pane.element,
  );
  return { element, refresh };
}
