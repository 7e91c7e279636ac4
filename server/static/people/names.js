// The named people, for completing what is typed.

import { get } from "../kit/api.js";

/** @typedef {import("./model.js").Someone} Someone */

/** @type {Someone[]} */
let named = [];
/** Their names without case and accents. @type {string[] | null} */
let folded = null;

/** @param {string} text */
export function fold(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/**
 * @param {string} kind
 * @param {AbortSignal} [signal]
 * @returns {Promise<Someone[]>}
 */
export async function listPeople(kind, signal) {
  /** @type {Someone[]} */
  let people = [];
  for (let hasMore = true; hasMore;) {
    const page = await get("people", { kind, offset: people.length, limit: 100_000 }, signal);
    people = people.concat(page.people);
    hasMore = page.people.length > 0 && people.length < page.total;
  }
  if (kind === "named") [named, folded] = [people, null];
  return people;
}

/**
 * Those with a word that starts so: the very name first, and then the most photographed.
 * @param {string} text
 * @param {number} most
 */
export function complete(text, most) {
  const start = fold(text);
  const names = folded ??= named.map((person) => ` ${fold(person.name ?? "").replaceAll("-", " ")}`);
  const wanted = ` ${start.replaceAll("-", " ")}`;
  const exact = named.filter((_, index) => names[index] === wanted);
  const partial = named.filter((_, index) => names[index] !== wanted && names[index].includes(wanted));
  return [...exact, ...partial.sort((a, b) => b.faces - a.faces)].slice(0, most);
}

/**
 * The one person who has this name, in any case unless one is spelt exactly so.
 * @param {string} name
 */
export function personNamed(name) {
  const exact = named.filter((person) => person.name === name);
  const found = exact.length > 0
    ? exact
    : named.filter((person) => person.name?.toLowerCase() === name.toLowerCase());
  return found.length === 1 ? found[0] : undefined;
}
