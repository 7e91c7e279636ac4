// The order of the cards on the People view. While someone works down the list, the part that they have
// passed stands still: a group that was named keeps its place, and indexing reorders only what is to come.

/** @typedef {import("./model.js").Someone} Someone */
/**
 * @typedef {object} Card
 * @property {number} key
 * @property {Someone} someone As last listed.
 * @property {Someone} [owner] The person to whom this group has been given since.
 */

/**
 * @param {Someone[]} listed What the server has now, the named first.
 * @param {Someone[]} named
 * @param {Card[]} passed The cards of groups that stay where they are.
 * @param {(key: number) => boolean} isInUse Such a card stays even if its group is gone.
 * @returns {{people: Card[], groups: Card[]}}
 */
export function orderCards(listed, named, passed, isInUse) {
  const keys = new Set(passed.map((card) => card.key));
  const current = new Map(listed.filter((one) => keys.has(one.number)).map((one) => [one.number, one]));
  /** @type {Map<number, Someone>} */
  const owners = new Map();
  for (const person of named) {
    for (const group of person.groups) if (keys.has(group)) owners.set(group, person);
  }

  const groups = passed
    .filter(({ key }) => current.has(key) || owners.has(key) || isInUse(key))
    .map(({ key, someone }) => /** @type {Card} */ ({
      key,
      someone: current.get(key) ?? someone,
      owner: owners.get(key),
    }));
  /** @type {Card[]} */
  const people = [];
  for (const someone of listed) {
    const isShown = someone.groups.length > 0 && someone.groups.every((group) => keys.has(group));
    if (!isShown) (someone.person ? people : groups).push({ key: someone.number, someone });
  }
  return { people, groups };
}
