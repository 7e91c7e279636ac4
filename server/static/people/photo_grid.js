// Photos in rows under their months, the newest first. More are read as the page scrolls.

import { apiUrl } from "../kit/api.js";
import { h } from "../kit/dom.js";
import { date } from "../kit/format.js";
import { VirtualGrid } from "../kit/grid.js";
import { icon } from "../kit/icons.js";
import { justified } from "../kit/layouts.js";
import { loadPicture } from "../kit/pictures.js";
import { PhotoList } from "./photo_list.js";

/** @typedef {import("./photo_list.js").Entry} Entry */

const READ_AHEAD = 100; // Photos.

/** @param {number} photo */
export function thumbnailUrl(photo) {
  return apiUrl(`photos/${photo}/preview`, { size: devicePixelRatio > 1 ? 640 : 400 });
}

/**
 * @param {Entry} entry
 * @param {AbortSignal} signal
 * @returns {import("../kit/grid.js").Tile<Entry>}
 */
function photoTile({ key, isVideo }, signal) {
  const caption = h("span", { class: "caption one-line" });
  const badge = isVideo && h("span", { class: "badge" }, icon("play"));
  const element = h("a", { class: "thumbnail", href: `#/photo/${key}` }, caption, badge);
  loadPicture(thumbnailUrl(key), "slow", signal).then((image) => element.prepend(image ?? icon("warning")));
  return {
    element,
    update({ names, taken }) {
      caption.textContent = names;
      element.ariaLabel = `${isVideo ? "Video" : "Photo"}${names && ` of ${names}`}, ${date(taken, "day")}`;
    },
  };
}

/**
 * Months with few photos share a heading, so that the rows fill.
 * @param {Entry[]} entries
 */
function underMonths(entries) {
  const LEAST_UNDER_A_HEADING = 8;
  const monthAt = (/** @type {number} */ index) => entries[index].taken?.slice(0, "2020-05".length);
  const items = [];
  for (let first = 0, end = 0; first < entries.length; first = end) {
    const goesOn = () =>
      monthAt(end) === monthAt(end - 1) || (end - first < LEAST_UNDER_A_HEADING && monthAt(end));
    for (++end; end < entries.length && goesOn();) ++end;
    const months = new Set([end - 1, first].map((index) => date(entries[index].taken, "month")));
    items.push(
      [{ key: `above ${entries[first].key}`, heading: [...months].join(" – ") }],
      entries.slice(first, end),
    );
  }
  return items.flat();
}

export class PhotoGrid {
  list = new PhotoList({}, null);
  #isOutdated = false;
  #isReading = false;
  #grid;
  #empty;

  /**
   * @param {HTMLElement} empty Shown if there is no photo.
   * @param {AbortSignal} signal
   */
  constructor(empty, signal) {
    const layout = justified({ height: 230, narrowHeight: 150, gap: 4 });
    const onScroll = () => this.#readMore();
    this.#grid = new VirtualGrid({ label: "Photos", layout, create: photoTile, onScroll, signal });
    this.#empty = empty;
    empty.hidden = true;
    this.element = h("div", {}, this.#grid.element, empty);
  }

  /**
   * @param {import("../kit/api.js").Query} query
   * @param {File | null} like
   */
  async show(query, like = null) {
    const list = PhotoList.of(query, like);
    const needed = list === this.list ? this.#grid.end : list.entries.length;
    this.#isOutdated = !await list.reload(needed);
    this.list = list;
    this.#render();
  }

  #render() {
    const { entries, like } = this.list;
    const items = like && entries.length > 0
      ? [{ key: "alike", heading: "The most alike first" }, ...entries]
      : underMonths(entries);
    this.#grid.setItems(items);
    this.#empty.hidden = items.length > 0;
  }

  /** A list that was too long to read anew is brought up to date once it is scrolled back. */
  async #readMore() {
    const { end, items } = this.#grid;
    if (this.#isReading) return;
    this.#isReading = true;
    try {
      if (this.#isOutdated && await this.list.reload(end)) this.#isOutdated = false;
      else if (this.list.next && end + READ_AHEAD > items.length) await this.list.extend();
      else return;
      this.#render();
    } catch {
      this.#isOutdated = true; // The next scroll tries again.
    } finally {
      this.#isReading = false;
    }
  }
}
