// What the API returns, as far as the page reads it. /mien/v1/openapi.json describes it all.

/**
 * @typedef {object} Someone A person, or a group with no name.
 * @property {number} number
 * @property {number | null} person
 * @property {string | null} name
 * @property {number} faces
 * @property {number[]} groups
 * @property {boolean} hidden
 * @property {number | null} [portrait]
 *
 * @typedef {object} Face
 * @property {number} id
 * @property {number[]} box
 * @property {string | null} name
 * @property {number | null} person
 * @property {number | null} group
 * @property {number} [start]
 * @property {number} [end]
 *
 * @typedef {object} Photo
 * @property {number} photo
 * @property {string} file
 * @property {number} width
 * @property {number} height
 * @property {string | null} taken
 * @property {boolean} video
 * @property {Face[]} faces
 *
 * @typedef {{similarity: number, from: Someone, into: Someone}} Suggestion
 *
 * @typedef {object} Indexing
 * @property {"scanning" | "reading" | "grouping" | "idle"} state
 * @property {number} done
 * @property {number} total
 * @property {number | null} seconds_left
 * @property {string[]} folders
 * @property {number} failed
 * @property {{file: string, error: string}[]} failures
 * @property {string | null} error
 */

/**
 * How the API is told of someone. A name might be ambiguous.
 * @param {{number: number, person: number | null}} someone
 */
export function who({ number, person }) {
  return `${person ? "person" : "group"}:${number}`;
}

/** @param {Someone} someone */
export function nameOf(someone) {
  return someone.name ?? `Unnamed ${someone.number}`;
}
