// A face's picture. Its stored crop comes at once; the roomier portrait, which is cut from the photo, follows.

import { apiUrl, get } from "../kit/api.js";
import { fill, h } from "../kit/dom.js";
import { inTurn, loadPicture } from "../kit/pictures.js";

/** In pixels of the file. A tiny one is only the crop. */
const SIDES = { tiny: 0, small: 224, large: 384, huge: 720 };

/** Each person's or group's best face, with their number of faces when it was chosen. @type {Map<number, number[]>} */
const bestFaces = new Map();

export class Portrait {
  /** @type {number | null} */
  #face = null;
  #someone = "";
  #loading = new AbortController();
  #side;
  #signal;

  /**
   * @param {keyof typeof SIDES} size
   * @param {AbortSignal} signal
   */
  constructor(size, signal) {
    this.element = h("span", { class: `portrait ${size}` });
    this.#side = SIDES[size];
    this.#signal = signal;
    signal.addEventListener("abort", () => this.#loading.abort());
  }

  /** @param {number} face */
  async show(face) {
    if (face === this.#face || this.#signal.aborted) return;
    this.#face = face;
    this.#loading.abort();
    const { signal } = this.#loading = new AbortController();
    const crop = await loadPicture(apiUrl(`faces/${face}/crop`), "quick", signal);
    if (signal.aborted) return;
    fill(this.element, crop);
    if (!crop) this.#face = null; // The next call tries again.
    if (!crop || this.#side === 0) return;
    const roomy = await loadPicture(apiUrl(`faces/${face}/portrait`, { size: this.#side }), "slow", signal);
    if (roomy && !signal.aborted) this.element.append(roomy);
  }

  /** @param {import("./model.js").Someone} someone */
  async showSomeone({ number, faces, portrait }) {
    const state = `${number} ${faces}`;
    const [known, facesThen] = bestFaces.get(number) ?? [];
    let face = portrait ?? (facesThen === faces ? known : undefined);
    if (!face && state === this.#someone) return;
    this.#someone = state;
    face ??= (await inTurn("quick", this.#signal, () => get(`people/${number}`)))?.portrait;
    if (state !== this.#someone) return;
    if (!face) return void (this.#someone = ""); // The next call tries again.
    bestFaces.set(number, [face, faces]);
    await this.show(face);
  }
}
