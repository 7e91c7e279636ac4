// The edits. They reach the server one at a time, in the order in which they were made.

import { post } from "../kit/api.js";
import { toast, toastError } from "../kit/toast.js";
import { showFrame } from "./frames.js";
import { frameName, isVideo } from "./source.js";
import { acceptPlan, selectedBox, selectedTrack, state, update } from "./state.js";
import { endsOf, extentName, isCovered, trackName } from "./tracks.js";

/** @typedef {import("./state.js").Box} Box */
/** @typedef {import("./state.js").Track} Track */

const UNDO = { label: "Undo", run: () => undo() };

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** Resolves once the edits so far are saved, or have failed. */
export function editsSaved() {
  return queue;
}

/**
 * @param {string} name
 * @param {() => object | null} body It is asked for in the edit's turn. Null drops the edit.
 * @param {string} activity
 * @returns {Promise<(import("./state.js").Plan & {track?: number}) | null>} Null if nothing was changed.
 */
function edit(name, body, activity = "Saving…") {
  const saved = queue.then(async () => {
    const sent = body();
    if (!sent) return null;
    update({ saving: activity });
    try {
      const plan = await post(`edits/${name}`, sent);
      acceptPlan(plan);
      await showFrame();
      return plan;
    } catch (error) {
      toastError("That was not saved.", error);
      return null;
    } finally {
      update({ saving: "" });
    }
  });
  queue = saved;
  return saved;
}

/** @param {number} id */
function trackNow(id) {
  return state.plan.tracks.find((track) => track.id === id);
}

/**
 * Shows the box until its edit has ended.
 * @template T
 * @param {NonNullable<import("./state.js").State["pending"]>} pending
 * @param {Promise<T>} saved
 */
async function whilePending(pending, saved) {
  update({ pending });
  const result = await saved;
  if (state.pending === pending) update({ pending: null });
  return result;
}

/** @param {Track} track */
export async function toggleCover(track) {
  let covered = false;
  const body = () => ({ track: track.id, covered: covered = !isCovered(trackNow(track.id) ?? track) });
  if (await edit("cover", body)) {
    toast(`${trackName(track)} ${covered ? "is covered" : "stays clear"}.`, UNDO);
  }
}

/**
 * @param {number} frame
 * @param {Box} box
 */
export async function addBox(frame, box) {
  const saved = edit("draw", () => ({ frame, box }), isVideo() ? "Following the box…" : undefined);
  const plan = await whilePending({ frame, box, track: 0 }, saved);
  const track = trackNow(plan?.track ?? 0);
  if (!track) return;
  update({ selected: track.id });
  toast(`${trackName(track)} covers ${isVideo() ? extentName(track) : "it"}.`, UNDO);
}

/**
 * @param {number} track
 * @param {number} frame
 * @param {Box} box
 */
export async function moveBox(track, frame, box) {
  if (!await whilePending({ frame, box, track }, edit("move", () => ({ track, frame, box })))) return;
  if (!isVideo()) return toast("The box is moved.", UNDO);
  toast("Moved in this frame only.", { label: "Follow from here", run: () => follow(track, frame, box) });
}

/**
 * @param {number} track
 * @param {number} frame
 * @param {Box} box
 */
async function follow(track, frame, box) {
  const saved = edit("move", () => ({ track, frame, box, follow: true }), "Following the box…");
  const followed = await whilePending({ frame, box, track }, saved) && trackNow(track);
  if (followed) toast(`${trackName(followed)} now spans ${extentName(followed)}.`, UNDO);
}

export async function followSelected() {
  await Promise.all([queue, showFrame()]);
  const box = selectedBox();
  if (box && state.shown && isVideo()) await follow(state.selected, state.shown.frame, box);
}

/**
 * True if the selected track has frames on both sides of such a cut.
 * @param {"start" | "end"} side
 */
export function canTrim(side) {
  const track = selectedTrack();
  if (!track || !isVideo()) return false;
  const [first, last] = endsOf(track);
  return first <= state.frame && state.frame <= last && state.frame !== (side === "start" ? first : last);
}

/**
 * Makes this frame the selected track's first or last.
 * @param {"start" | "end"} side
 */
export async function trimSelected(side) {
  const [track, frame] = [selectedTrack(), state.frame];
  if (!track || !canTrim(side)) return;
  const [first_frame, last_frame] = side === "start" ? [frame, state.source.times.length - 1] : [0, frame];
  if (await edit("trim", () => ({ track: track.id, first_frame, last_frame }))) {
    toast(
      `${trackName(track)} is not covered ${side === "start" ? "before" : "after"} ${frameName(frame)}.`,
      UNDO,
    );
  }
}

export async function deleteSelected() {
  const track = selectedTrack();
  if (track && await edit("delete", () => trackNow(track.id) ? { track: track.id } : null)) {
    toast(`${trackName(track)} is deleted.`, UNDO);
  }
}

/** @param {Partial<import("./state.js").Look>} changes */
export function changeLook(changes) {
  return edit("look", () => changes);
}

export async function undo() {
  if (await edit("undo", () => state.plan.can_undo ? {} : null)) toast("Undone.");
  else if (!state.plan.can_undo) toast("There is nothing to undo.");
}
