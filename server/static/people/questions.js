// The two ways of asking "Is this Ada?": of one suggestion, or of a grid of them.

import { get } from "../kit/api.js";
import { button, fill, h } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { onKeys } from "../kit/keys.js";
import { inTurn } from "../kit/pictures.js";
import { Candidates } from "./candidates.js";
import { who } from "./model.js";
import { Portrait } from "./portrait.js";

/** @typedef {import("./model.js").Someone} Someone */
/** @typedef {(same: Someone[], different: Someone[], unsure: Someone[]) => void} OnAnswer */
/**
 * @typedef {object} Question
 * @property {HTMLElement} element
 * @property {(isOpen: (from: Someone) => boolean) => boolean} keep Drops the rest; false if nothing is left.
 */

const MOST_IN_A_GRID = 24;
const MORE_FACES = 4;

/**
 * A large portrait over a few more of their faces.
 * @param {Someone} someone
 * @param {string} caption
 * @param {AbortSignal} signal
 */
function likeness(someone, caption, signal) {
  const portrait = new Portrait("huge", signal);
  portrait.showSomeone(someone);
  const more = h("div", { class: "more-faces" });
  const list = () => get("faces", { who: who(someone), limit: MORE_FACES + 1 }, signal);
  inTurn("quick", signal, list).then((/** @type {{photos: import("./model.js").Photo[]} | null} */ page) => {
    const faces = page?.photos.flatMap((photo) => photo.faces).filter((face) => face.id !== someone.portrait);
    fill(
      more,
      ...(faces ?? []).slice(0, MORE_FACES).map((face) => {
        const small = new Portrait("small", signal);
        small.show(face.id);
        return small.element;
      }),
    );
  });
  const href = someone.faces === 1 ? `#/face/${someone.portrait}` : `#/person/${someone.number}`;
  const faces = h("small", { class: "soft" }, count(someone.faces, "face"));
  return h(
    "a",
    { class: "likeness", href },
    portrait.element,
    more,
    h("strong", { class: "one-line" }, caption),
    faces,
  );
}

/**
 * @param {Someone} into
 * @param {Someone} from
 * @param {OnAnswer} onAnswer
 * @param {AbortSignal} signal
 * @returns {Question}
 */
export function singleQuestion(into, from, onAnswer, signal) {
  const y = () => onAnswer([from], [], []);
  const n = () => onAnswer([], [from], []);
  const u = () => onAnswer([], [], [from]);
  onKeys({ y, n, u }, signal);
  const title = into.name
    ? `Is ${from.name ?? "this"} ${from.name ? "also " : ""}${into.name}?`
    : "Is this one person?";
  const element = h(
    "section",
    { class: "question" },
    h("h2", {}, title),
    h(
      "div",
      { class: "pair" },
      likeness(from, from.name ?? "Suggested", signal),
      likeness(into, into.name ?? "No name yet", signal),
    ),
    h(
      "div",
      { class: "answers" },
      button("No", n, { icon: "close", key: "N" }),
      button("Unsure", u, { key: "U" }),
      button("Yes", y, { icon: "check", kind: "primary", key: "Y" }),
    ),
  );
  return { element, keep: (isOpen) => isOpen(from) };
}

/**
 * @param {Someone} into
 * @param {Someone[]} groups
 * @param {OnAnswer} onAnswer
 * @param {AbortSignal} signal
 * @returns {Question}
 */
export function gridQuestion(into, groups, onAnswer, signal) {
  const candidates = new Candidates(groups.slice(0, MOST_IN_A_GRID), "large", signal);
  const portrait = new Portrait("small", signal);
  portrait.showSomeone(into);
  const all = () => [...candidates.those(true), ...candidates.those(false)];
  const y = () => onAnswer(candidates.those(true), candidates.those(false), []);
  const n = () => onAnswer([], all(), []);
  const u = () => onAnswer([], [], all());
  onKeys({ y, n, u }, signal);
  const element = h(
    "section",
    { class: "question" },
    h(
      "a",
      { class: "avatar", href: `#/person/${into.number}`, "aria-label": "See their faces" },
      portrait.element,
    ),
    h("h2", {}, `Are these ${into.name ?? "the same person"}?`),
    h("p", { class: "soft" }, "Untick any that are not."),
    candidates.element,
    h(
      "div",
      { class: "answers" },
      button("None", n, { icon: "close", key: "N" }),
      button("Unsure", u, { key: "U" }),
      button("Confirm", y, { icon: "check", kind: "primary", key: "Y" }),
    ),
  );
  return { element, keep: (isOpen) => candidates.keep(isOpen) > 0 };
}
