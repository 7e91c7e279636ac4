// A tile of the People view: a portrait with a name, or with a field for one.

import { arrange, fill, h, iconButton } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { icon } from "../kit/icons.js";
import { shortcutOf } from "../kit/keys.js";
import { nameOf } from "./model.js";
import { nameField } from "./name_field.js";
import { Portrait } from "./portrait.js";

/** @typedef {import("./card_order.js").Card} Card */
/**
 * @typedef {object} Naming What a card needs of its view. Cards come and go with scrolling, so it has their state.
 * @property {Map<number, string>} drafts What is typed and not yet entered.
 * @property {(card: Card) => string | null} nameShown Null while it takes a name.
 * @property {(card: Card, choice: import("./name_field.js").Choice) => unknown} submit
 * @property {(card: Card) => unknown} hide
 * @property {(card: Card) => unknown} enter Its field is being worked in,
 * @property {(card: Card) => unknown} leave or no longer.
 */

/**
 * @param {Card} card
 * @param {Naming} naming
 * @param {AbortSignal} signal
 * @returns {import("../kit/grid.js").Tile<Card>}
 */
export function personCard(card, naming, signal) {
  const { hidden } = card.someone;
  const portrait = new Portrait("large", signal);
  const link = h("a", {}, portrait.element);
  const title = h("div", { class: "card-name" });
  const caption = h("small", { class: "soft one-line" });
  const hide = iconButton(hidden ? "show" : "hide", hidden ? "Bring back" : "Hide", () => naming.hide(card));
  const element = h("div", { class: "card", "data-number": card.key });
  /** @type {ReturnType<typeof nameField> | undefined} */
  let field;

  function createField() {
    const created = nameField({
      label: "Name",
      hasNames: true,
      onSubmit: (choice) => naming.submit(card, choice),
    });
    const { input } = created;
    input.value = naming.drafts.get(card.key) ?? "";
    input.addEventListener("input", () => {
      if (input.value) naming.drafts.set(card.key, input.value);
      else naming.drafts.delete(card.key);
    });
    for (const name of ["focus", "input"]) input.addEventListener(name, () => naming.enter(card));
    input.addEventListener("blur", () => naming.leave(card));
    input.addEventListener("keydown", (event) => {
      if (shortcutOf(event) !== "Alt+h") return;
      event.preventDefault();
      if (!event.repeat) naming.hide(card);
    });
    return created;
  }

  /** @param {Card} latest */
  function update(latest) {
    card = latest;
    const { someone, owner } = card;
    const name = naming.nameShown(card);
    const faces = count((owner ?? someone).faces, "face");
    const isJustNamed = name !== null && !someone.person && !hidden;
    link.href = `#/person/${(owner ?? someone).number}`;
    link.ariaLabel = `${name ?? nameOf(someone)}, ${faces}`;
    caption.textContent = owner && name === null ? `Named ${owner.name} meanwhile` : faces;
    fill(title, isJustNamed && icon("check"), h("span", { class: "one-line", title: name }, name));
    field = name === null ? field ?? createField() : undefined;
    if (field) field.input.ariaLabel = `Name for group ${card.key}, ${faces}`;
    arrange(element, [link, field?.element ?? title, caption, ...(isJustNamed ? [] : [hide])]);
    portrait.showSomeone(someone);
  }
  return { element, update };
}
