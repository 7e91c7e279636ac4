// The corrections that several views offer. Each says which name it saw, so that it overwrites no change
// from another tab.

import { confirmAction } from "../kit/dialog.js";
import { count } from "../kit/format.js";
import { toastError } from "../kit/toast.js";
import { correct, erase } from "./history.js";
import { showLikelyFaces } from "./likely_faces.js";
import { who } from "./model.js";

/** @typedef {Pick<import("./model.js").Someone, "number" | "person" | "name">} Subject */
/** @typedef {import("./name_field.js").Choice} Choice */

/** @param {Subject} someone */
function seenAs(someone) {
  return { who: who(someone), current_name: someone.name ?? "" };
}

/**
 * Names a group or renames a person. A name that someone else has merges the two.
 * @param {Subject} someone
 * @param {Choice} choice
 */
export async function giveName(someone, { name, person }) {
  const failure = `“${name}” was not saved.`;
  const seen = seenAs(someone);
  const reply =
    await (person && person.number !== someone.number
      ? correct(`Merged with ${person.name}`, [["merge", { ...seen, who: [seen.who, who(person)] }]], failure)
      : someone.person
      ? correct(`Renamed to ${name}`, [["rename", { ...seen, name }]], failure)
      : correct(`Named ${name}`, [["name", { group: someone.number, name, current_name: "" }]], failure));
  const named = reply?.people?.[0];
  if (named) showLikelyFaces(named);
  return named;
}

/**
 * The `who` of a move or a new face; null, after a message, if the server would read it as a number.
 * @param {Choice} choice
 */
export function destination({ name, person }) {
  if (person) return who(person);
  if (!/^(#|face:|group:|person:)?-?\d+$/i.test(name)) return name;
  toastError(`“${name}” was not saved.`, "Here a new name cannot be just a number.");
  return null;
}

/**
 * @param {number[]} faces
 * @param {Choice} choice
 */
export async function moveFaces(faces, choice) {
  const target = destination(choice);
  const text = `Moved ${count(faces.length, "face")} to ${choice.name}`;
  return target === null ? null : await correct(text, [["move", { faces, who: target }]]);
}

/** @param {number[]} faces */
export function detachFaces(faces) {
  return correct(`Took out ${count(faces.length, "face")}`, [["detach", { faces }]]);
}

/** @param {number[]} faces */
export function rejectFaces(faces) {
  return correct(`Marked ${faces.length} as not a face`, [["reject", { faces }]]);
}

/** @param {Subject & {hidden: boolean}} someone */
export function toggleHidden(someone) {
  const name = someone.name ?? "a stranger";
  return someone.hidden
    ? correct(`Brought back ${name}`, [["unhide", { who: who(someone) }]])
    : correct(`Hid ${name}`, [["hide", seenAs(someone)]]);
}

/** @param {Subject} someone */
export function removeName(someone) {
  return correct(`Removed the name ${someone.name}`, [["unname", seenAs(someone)]]);
}

/** @param {import("./model.js").Someone} someone */
export async function forget(someone) {
  const text = `This erases their name and ${count(someone.faces, "face")} from the gallery, and cannot be ` +
    "undone. Your photos and sidecars are not touched. To keep someone out of sight, hide them instead.";
  const title = `Forget ${someone.name ?? "this person"}?`;
  return await confirmAction(title, text, "Forget for good", "danger") && erase(seenAs(someone));
}
