// The photos that answer a question, read a page at a time and kept in few bytes each.

import { get, post, queryString } from "../kit/api.js";

/** @typedef {import("./model.js").Photo} Photo */
/** @typedef {{key: number, aspect: number, taken: string | null, names: string, isVideo: boolean}} Entry */

const PAGE = 200;
const LARGEST_PAGE = 1000; // The API's limit.

/** @param {Photo} photo @returns {Entry} */
function entryOf({ photo, width, height, taken, video, faces }) {
  const names = [...new Set(faces.flatMap((face) => face.name ?? []))].join(", ");
  return { key: photo, aspect: width / height, taken, names, isVideo: video };
}

export class PhotoList {
  /** The list that was last shown. Back returns to its place, and a photo's arrows step through it. @type {PhotoList | null} */
  static latest = null;

  /** @type {Entry[]} */
  entries = [];
  /** The paths of what a picture found. @type {string[]} */
  files = [];
  /** @type {number | null} */
  next = null;

  /**
   * @param {import("../kit/api.js").Query} query
   * @param {File | null} like Only faces like this picture's, the most alike first.
   */
  constructor(query, like) {
    this.query = query;
    this.like = like;
  }

  /**
   * @param {import("../kit/api.js").Query} query
   * @param {File | null} like
   */
  static of(query, like) {
    const { latest } = PhotoList;
    const isSame = latest?.like === like && queryString(latest.query) === queryString(query);
    return PhotoList.latest = isSame ? latest : new PhotoList(query, like);
  }

  /**
   * Reads the start anew, if one request gives as many entries as are needed.
   * @param {number} needed
   * @returns {Promise<boolean>} False if it was left as it is.
   */
  async reload(needed) {
    if (needed > LARGEST_PAGE) return false;
    const limit = Math.min(needed + PAGE, LARGEST_PAGE);
    /** @type {{photos: Photo[], next: number | null}} */
    const page = this.like
      ? await post("search", this.like, { ...this.query, limit: PAGE })
      : await get("photos", { ...this.query, order: "newest", limit });
    // An enrolled picture has no number, and a video is found once for each scene.
    const photos = [...new Map(page.photos.map((photo) => [photo.photo, photo])).values()].filter((
      { photo },
    ) => photo);
    this.entries = photos.map(entryOf);
    this.files = this.like ? photos.map((photo) => photo.file) : [];
    this.next = page.next;
    return true;
  }

  async extend() {
    const after = this.next;
    if (!after) return;
    const limit = this.entries.length < LARGEST_PAGE ? PAGE : LARGEST_PAGE;
    const page = await get("photos", { ...this.query, order: "newest", after, limit });
    if (after !== this.next) return;
    this.entries = this.entries.concat(page.photos.map(entryOf));
    this.next = page.next;
  }
}
