// Suggestions for one person as a set of faces, in which the wrong ones are unticked.

import { arrange, h } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { icon } from "../kit/icons.js";
import { correct } from "./history.js";
import { who } from "./model.js";
import { Portrait } from "./portrait.js";

/** @typedef {import("./model.js").Someone} Someone */

/**
 * Accepts some suggestions and refuses others, as one thing to undo.
 * @param {Someone} into
 * @param {Someone[]} same They have no name, unless there is only one.
 * @param {Someone[]} different
 */
export function answer(into, same, different) {
  const name = into.name ?? "the group";
  const faces = (/** @type {Someone[]} */ all) => count(all.reduce((sum, one) => sum + one.faces, 0), "face");
  /** @type {[string, object][]} */
  const requests = [];
  if (same.length > 0) {
    requests.push(["merge", { who: [...same, into].map(who), current_name: same[0].name ?? "" }]);
  }
  if (different.length > 0) requests.push(["dismiss", { others: different.map(who), who: who(into) }]);
  return correct(
    same.length > 0 ? `Added ${faces(same)} to ${name}` : `Kept ${faces(different)} from ${name}`,
    requests,
  );
}

export class Candidates {
  element = h("div", { class: "candidates" });
  /** @type {{someone: Someone, element: HTMLElement}[]} */
  #tiles = [];

  /**
   * @param {Someone[]} people
   * @param {"small" | "large"} size
   * @param {AbortSignal} signal
   */
  constructor(people, size, signal) {
    this.#tiles = people.map((someone, index) => {
      const portrait = new Portrait(size, signal);
      portrait.showSomeone(someone);
      const element = h(
        "button",
        {
          class: "tickable",
          role: "checkbox",
          "aria-checked": "true",
          "aria-label": `Suggestion ${index + 1}, ${count(someone.faces, "face")}`,
        },
        portrait.element,
        h("span", { class: "tick" }, icon("check")),
        someone.faces > 1 && h("span", { class: "badge" }, `+${someone.faces - 1}`),
      );
      element.onclick = () => element.ariaChecked = `${element.ariaChecked !== "true"}`;
      return { someone, element };
    });
    this.keep(() => true);
  }

  /**
   * Drops those that are no longer suggested. None is ever added, since it would be ticked unseen.
   * @param {(someone: Someone) => boolean} isWanted
   * @returns {number} How many are left.
   */
  keep(isWanted) {
    this.#tiles = this.#tiles.filter((tile) => isWanted(tile.someone));
    arrange(this.element, this.#tiles.map((tile) => tile.element));
    return this.#tiles.length;
  }

  /** @param {boolean} isTicked */
  those(isTicked) {
    return this.#tiles.filter((tile) => tile.element.ariaChecked === `${isTicked}`).map((tile) =>
      tile.someone
    );
  }
}
