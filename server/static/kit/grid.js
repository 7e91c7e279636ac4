// A list of any length that scrolls with the page, or within a part of it. Only the tiles near the screen
// exist, and the one that has the focus.

import { arrange, h, holdsFocus } from "./dom.js";

/** @typedef {import("./layouts.js").Item} Item */
/**
 * @template T
 * @typedef {{element: HTMLElement, update?: (item: T) => void}} Tile
 */

const MARGIN = 300; // Pixels above and below the screen.

/** @template {Item} T */
export class VirtualGrid {
  /** @type {(T | Item)[]} */
  items = [];
  /** The index after the last item that is near the screen. */
  end = 0;
  /** @type {Float64Array} */
  #boxes = new Float64Array();
  /** @type {Map<string | number, Tile<T> & {index: number, leaving: AbortController}>} */
  #tiles = new Map();
  #width = 0;
  #options;

  /**
   * @param {object} options
   * @param {string} options.label
   * @param {import("./layouts.js").Layout} options.layout
   * @param {(item: T, signal: AbortSignal) => Tile<T>} options.create The signal fires when the tile goes.
   * @param {() => void} [options.onScroll]
   * @param {HTMLElement} [options.scroller] What it scrolls within, if not only the page.
   * @param {boolean} [options.isList] Leaves the left and right arrow keys to the page.
   * @param {AbortSignal} options.signal
   */
  constructor(options) {
    const { label, signal } = options;
    this.#options = options;
    this.element = h("div", { class: "grid", role: "group", "aria-label": label });
    this.element.addEventListener("keydown", (event) => this.#onArrow(event));
    const render = () => {
      if (this.element.clientWidth !== this.#width) this.#layOut();
      this.#render();
      options.onScroll?.();
    };
    for (const name of ["scroll", "resize"]) addEventListener(name, render, { signal, passive: true });
    options.scroller?.addEventListener("scroll", render, { signal, passive: true });
    const observer = new ResizeObserver(() => requestAnimationFrame(() => signal.aborted || render()));
    observer.observe(this.element);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      for (const tile of this.#tiles.values()) tile.leaving.abort();
    });
  }

  /**
   * A tile lasts as long as its key is among the items. If the focus was in one that goes, the next takes it.
   * @param {(T | Item)[]} items
   */
  setItems(items) {
    if (this.#options.signal.aborted) return;
    const focused = this.#focusedIndex();
    const key = this.items[focused]?.key;
    const kept = focused < 0 ? -1 : items.findIndex((item) => item.key === key);
    this.items = items;
    this.#layOut();
    this.#render(kept);
    this.update();
    if (focused >= 0 && kept < 0) this.focus(Math.min(focused, items.length - 1));
  }

  /** Has each tile show its item anew. */
  update() {
    for (const tile of this.#tiles.values()) tile.update?.(/** @type {T} */ (this.items[tile.index]));
  }

  /**
   * Scrolls an item into view and moves the focus into it, before it returns.
   * @param {number} index
   * @param {string} selector
   */
  focus(index, selector = "a, button") {
    if (!this.items[index]) return;
    this.#render(index);
    const element = this.#tiles.get(this.items[index].key)?.element;
    const target = element?.matches(selector) ? element : element?.querySelector(selector);
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
    element?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} index */
  isOnScreen(index) {
    const top = this.element.getBoundingClientRect().top + this.#boxes[4 * index + 1];
    return top >= 0 && top + this.#boxes[4 * index + 3] <= innerHeight;
  }

  #focusedIndex() {
    return [...this.#tiles.values()].find((tile) => holdsFocus(tile.element))?.index ?? -1;
  }

  #layOut() {
    this.#width = this.element.clientWidth;
    this.#boxes = this.#options.layout(this.items, this.#width);
    const [, y = 0, , height = 0] = this.#boxes.subarray(-4);
    this.element.style.height = `${y + height}px`;
  }

  /**
   * The first item that reaches below this height.
   * @param {number} y
   */
  #indexAt(y) {
    let [low, high] = [0, this.items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#boxes[4 * middle + 1] + this.#boxes[4 * middle + 3] > y) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** @param {number} kept An item to have wherever it is; -1 for none. */
  #render(kept = this.#focusedIndex()) {
    const view = this.#options.scroller?.getBoundingClientRect() ?? { top: 0, height: innerHeight };
    const top = view.top - this.element.getBoundingClientRect().top;
    const first = this.#indexAt(top - MARGIN);
    this.end = this.#width > 0 ? this.#indexAt(top + view.height + MARGIN) : first;
    const indices = Array.from({ length: this.end - first }, (_, offset) => first + offset);
    if (kept >= this.end) indices.push(kept);
    else if (kept >= 0 && kept < first) indices.unshift(kept);

    const before = this.#tiles;
    this.#tiles = new Map(indices.map((index) => {
      const item = this.items[index];
      const tile = before.get(item.key) ?? this.#create(item);
      const [left, top, width, height] = [...this.#boxes.subarray(4 * index, 4 * index + 4)].map((n) =>
        `${n}px`
      );
      Object.assign(tile.element.style, { left, top, width, height });
      tile.index = index;
      return [item.key, tile];
    }));
    for (const [key, tile] of before) if (!this.#tiles.has(key)) tile.leaving.abort();
    arrange(this.element, [...this.#tiles.values()].map((tile) => tile.element));
  }

  /** @param {T | Item} item */
  #create(item) {
    const leaving = new AbortController();
    const tile = item.heading ? headingTile() : this.#options.create(/** @type {T} */ (item), leaving.signal);
    tile.update?.(/** @type {T} */ (item));
    return { ...tile, index: 0, leaving };
  }

  /** @param {KeyboardEvent} event */
  #onArrow(event) {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || event.altKey || event.metaKey || event.target instanceof HTMLInputElement) return;
    const changesRow = event.key === "ArrowUp" || event.key === "ArrowDown";
    if (this.#options.isList && !changesRow) return;
    event.preventDefault();
    const from = this.#focusedIndex();
    const [fromX, fromY, fromWidth] = this.#boxes.subarray(4 * from);
    const middle = fromX + fromWidth / 2;
    let to = -1;
    for (let index = from + step; this.items[index]; index += step) {
      const [x, y, width] = this.#boxes.subarray(4 * index);
      if (this.items[index].heading || (changesRow && y === fromY)) continue;
      if (to >= 0 && y !== this.#boxes[4 * to + 1]) break;
      to = index;
      if (!changesRow || (step > 0 ? x + width >= middle : x <= middle)) break;
    }
    this.focus(to);
  }
}

/** @returns {Tile<Item>} */
function headingTile() {
  const element = h("h2", { class: "grid-heading" });
  return { element, update: (item) => element.textContent = item.heading ?? "" };
}
