// Short messages, in the page's element #toasts.

import { button, h, iconButton } from "./dom.js";
import { sentence } from "./format.js";

/** @typedef {{label: string, run: () => unknown}} Action */

/**
 * @param {string} kind
 * @param {string} text
 * @param {number} mostKept Of this kind.
 * @param {Action} [action]
 */
function show(kind, text, mostKept, action) {
  const element = h("div", { class: `toast ${kind}` }, h("span", {}, text));
  if (action) {
    element.append(button(action.label, () => {
      element.remove();
      action.run();
    }));
  }
  element.append(iconButton("close", "Dismiss", () => element.remove()));
  document.getElementById("toasts")?.append(element);
  for (const old of [...document.querySelectorAll(`.toast.${kind}`)].slice(0, -mostKept)) old.remove();
  return element;
}

/**
 * It replaces the last, and goes by itself.
 * @param {string} text
 * @param {Action} [action]
 */
export function toast(text, action) {
  const SHOWN_MS = 6000;
  const element = show("news", text, 1, action);
  setTimeout(() => element.matches(":hover, :focus-within") || element.remove(), SHOWN_MS);
}

/**
 * It stays until it is dismissed.
 * @param {string} what What went wrong, as a sentence.
 * @param {unknown} cause
 * @param {Action} [action]
 */
export function toastError(what, cause, action) {
  show("error", `${what} ${sentence(cause)}`, 3, action);
}
