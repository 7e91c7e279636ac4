// What the editor knows and shows. Its parts change it with `update`, and follow it with `watch`.

/**
 * @typedef {import("../kit/boxes.js").Box} Box
 *
 * The replies of the API, as /mien/v1/openapi.json describes them.
 * @typedef {{done: number, total: number, seconds_left: number | null}} Progress
 * @typedef {Progress & {state: string, started: number, input: string, output: string, plan: string,
 *   error: string | null}} Status
 * @typedef {Progress & {state: string, revision?: number, visible?: Moment[], error?: string}} Export
 * @typedef {{name: string, width: number, height: number}} SourceFile
 * @typedef {{files: SourceFile[], pixel_aspect: number, times: number[]}} Source
 * @typedef {{style: string, shape: string, soft_edge: boolean, margin: number}} Look
 * @typedef {{first: number, last: number, covered: boolean}} Span
 * @typedef {{id: number, drawn: boolean, best_frame: number, best_box: Box, spans: Span[]}} Track
 * @typedef {{doubt: string, track: number | null, risk: number, frame: number, first_frame: number,
 *   last_frame: number, box: Box}} Moment
 * @typedef {{revision: number, can_undo: boolean, look: Look, tracks: Track[], moments: Moment[]}} Plan
 * @typedef {{track: number, box: Box, covered: boolean, drawn: boolean}} Place
 *
 * @typedef {object} Shown The frame on the screen.
 * @property {number} frame
 * @property {Place[]} boxes
 * @property {ImageBitmap} [preview]
 * @property {ImageBitmap} [original]
 * @property {unknown} [error] Why it has no picture.
 *
 * @typedef {object} State
 * @property {Status} status
 * @property {Source} source
 * @property {Plan} plan
 * @property {Export} exported
 * @property {number} frame The one that is wanted. `shown` follows it.
 * @property {Shown | null} shown
 * @property {number} pictureSize The pixels that the longer side of a picture needs on this screen.
 * @property {"preview" | "beside" | "original"} view
 * @property {boolean} isMagnified
 * @property {boolean} isPlaying
 * @property {boolean} isDrawing
 * @property {number} selected A track's id; 0 for none.
 * @property {Moment | null} moment The one whose place is marked.
 * @property {string[]} seen The keys of the moments that were looked at.
 * @property {{first: number, count: number}} range The frames that the timeline spans.
 * @property {string} saving What the edit that is under way does; empty for none.
 * @property {{frame: number, box: Box, track: number} | null} pending A box that is not saved yet.
 */

/** The first three are set before the editor is built. */
export const state = /** @type {State} */ (/** @type {Partial<State>} */ ({
  status: undefined,
  source: undefined,
  plan: undefined,
  exported: { state: "none", done: 0, total: 0, seconds_left: null },
  frame: 0,
  shown: null,
  pictureSize: 0,
  view: "preview",
  isMagnified: false,
  isPlaying: false,
  isDrawing: false,
  selected: 0,
  moment: null,
  seen: [],
  range: { first: 0, count: 1 },
  saving: "",
  pending: null,
}));

/** @type {{keys: (keyof State)[], listener: () => unknown}[]} */
const watchers = [];

/** @param {Partial<State>} changes */
export function update(changes) {
  const keys = /** @type {(keyof State)[]} */ (Object.keys(changes));
  const changed = keys.filter((key) => changes[key] !== state[key]);
  Object.assign(state, changes);
  for (const watcher of watchers) if (watcher.keys.some((key) => changed.includes(key))) watcher.listener();
}

/**
 * Calls the listener now, and after each change of one of these.
 * @param {(keyof State)[]} keys
 * @param {() => unknown} listener
 */
export function watch(keys, listener) {
  watchers.push({ keys, listener });
  listener();
}

/**
 * Replies may arrive out of order, so an older plan is dropped.
 * @param {Plan} plan
 */
export function acceptPlan(plan) {
  if (state.plan && plan.revision <= state.plan.revision) return;
  update({ plan, selected: plan.tracks.some(({ id }) => id === state.selected) ? state.selected : 0 });
}

/**
 * What a new export has found is unseen, and comes next among the moments.
 * @param {Export} exported
 */
export function acceptExport(exported) {
  if (state.exported.state !== "running" || exported.state !== "done") return update({ exported });
  update({ exported, moment: null, seen: state.seen.filter((key) => !key.startsWith("visible")) });
}

export function selectedTrack() {
  return state.plan.tracks.find(({ id }) => id === state.selected);
}

/** Its box in the frame on the screen. */
export function selectedBox() {
  return state.shown?.boxes.find(({ track }) => track === state.selected)?.box;
}
