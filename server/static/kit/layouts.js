// Where the items of a VirtualGrid go.

/**
 * @typedef {object} Item
 * @property {string | number} key
 * @property {string} [heading] Makes it a heading, which has a row to itself.
 * @property {number} [aspect] Its width over its height, for `justified`.
 *
 * @typedef {(items: Item[], width: number) => Float64Array} Layout
 * The x, y, width and height of each item, row by row.
 */

const HEADING_HEIGHT = 58;
const NARROW = 600;

/**
 * Equal columns of squares, each with room for a caption below.
 * @param {{side: number, narrowSide: number, gap: number, caption?: number}} sizes The sides are the least.
 * @returns {Layout}
 */
export function columns({ side, narrowSide, gap, caption = 0 }) {
  return (items, width) => {
    const across = Math.max(1, Math.floor((width + gap) / ((width < NARROW ? narrowSide : side) + gap)));
    const step = (width + gap) / across;
    const boxes = new Float64Array(4 * items.length);
    let [column, y] = [0, 0];
    items.forEach((item, index) => {
      if (column === across || (item.heading && column > 0)) [column, y] = [0, y + step + caption];
      if (item.heading) {
        boxes.set([0, y, width, HEADING_HEIGHT], 4 * index);
        y += HEADING_HEIGHT;
      } else {
        boxes.set([step * column++, y, step - gap, step - gap + caption], 4 * index);
      }
    });
    return boxes;
  };
}

/**
 * Rows of uncropped pictures, each row scaled to fill the width.
 * @param {{height: number, narrowHeight: number, gap: number}} sizes The heights are the most.
 * @returns {Layout}
 */
export function justified({ height, narrowHeight, gap }) {
  return (items, width) => {
    const tallest = width < NARROW ? narrowHeight : height;
    const aspectAt = (/** @type {number} */ index) => Math.min(Math.max(items[index].aspect || 1, 0.5), 3);
    const boxes = new Float64Array(4 * items.length);
    for (let index = 0, y = 0; index < items.length;) {
      if (items[index].heading) {
        boxes.set([0, y, width, HEADING_HEIGHT], 4 * index++);
        y += HEADING_HEIGHT;
        continue;
      }
      let [end, aspects, fitting] = [index, 0, Infinity];
      for (; fitting > tallest && end < items.length && !items[end].heading; ++end) {
        aspects += aspectAt(end);
        fitting = (width - gap * (end - index)) / aspects;
      }
      const rowHeight = fitting > tallest ? 0.85 * tallest : fitting;
      for (let x = 0; index < end; x += rowHeight * aspectAt(index++) + gap) {
        boxes.set([x, y, rowHeight * aspectAt(index), rowHeight], 4 * index);
      }
      y += rowHeight + gap;
    }
    return boxes;
  };
}

/**
 * One item in each row.
 * @param {number} height
 * @returns {Layout}
 */
export function rows(height) {
  return (items, width) => new Float64Array(items.flatMap((_, index) => [0, index * height, width, height]));
}
