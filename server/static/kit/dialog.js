// Modal dialogs and menus.

import { button, h } from "./dom.js";
import { icon } from "./icons.js";

/**
 * @param {string} title
 * @param {import("./dom.js").Child[]} content
 * @returns {{dialog: HTMLDialogElement, closed: Promise<string>}} `closed` gives what was passed to `close`.
 */
export function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), ...content);
  document.body.append(dialog);
  dialog.showModal();
  const closed = new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
  return { dialog, closed };
}

/** @param {import("./dom.js").Child[]} buttons */
export function buttonRow(...buttons) {
  return h("div", { class: "button-row" }, ...buttons);
}

/**
 * The focus starts on Cancel.
 * @param {string} title
 * @param {string} text
 * @param {string} action The label of the button that agrees.
 * @param {"primary" | "danger"} kind
 */
export async function confirmAction(title, text, action, kind = "primary") {
  const { dialog, closed } = openDialog(
    title,
    h("p", {}, text),
    buttonRow(button("Cancel", () => dialog.close()), button(action, () => dialog.close("yes"), { kind })),
  );
  return await closed === "yes";
}

/**
 * A button that unfolds more buttons.
 * @param {string} label
 * @param {HTMLElement[]} buttons
 */
export function menu(label, ...buttons) {
  const summary = h("summary", { class: "icon-button", "aria-label": label, title: label }, icon("more"));
  const list = h("div", { class: "menu-list" }, ...buttons);
  const element = h("details", { class: "menu" }, summary, list);
  const close = () => {
    element.open = false;
    summary.focus();
  };
  list.addEventListener("click", close, { capture: true });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Safari gives buttons no focus.
  element.addEventListener("focusout", ({ relatedTarget }) => {
    if (!(relatedTarget instanceof Node && element.contains(relatedTarget))) element.open = false;
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !element.open) return;
    event.preventDefault();
    close();
  });
  return element;
}
