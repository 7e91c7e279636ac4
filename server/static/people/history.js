// Sends corrections one at a time, in the order in which they were made, and takes them back.

import { ApiError, post } from "../kit/api.js";
import { confirmAction } from "../kit/dialog.js";
import { holdPicturesFor } from "../kit/pictures.js";
import { refreshView, refreshViewSoon } from "../kit/router.js";
import { toast, toastError } from "../kit/toast.js";

/** @typedef {{step: number, people?: import("./model.js").Someone[], id?: number}} Reply */

/** What this tab has done. One action of the user's may be several steps. @type {{text: string, steps: number[]}[]} */
let done = [];
/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let unsent = 0;

/** Fires `undo` when something was taken back or erased. */
export const corrections = new EventTarget();

addEventListener("beforeunload", (event) => unsent > 0 && event.preventDefault());

/**
 * @template T
 * @param {() => Promise<T>} job It must not throw.
 */
function enqueue(job) {
  ++unsent;
  const result = queue.then(job).finally(() => --unsent);
  holdPicturesFor(queue = result);
  return result;
}

/**
 * @param {string} text What to say once it is done.
 * @param {[action: string, body: object][]} requests
 * @param {string} failure What to say if it is refused.
 * @returns {Promise<Reply | null>} The first reply; null after a failure, of which the user has been told.
 */
export function correct(text, requests, failure = "That was not saved.") {
  return enqueue(async () => {
    /** @type {Reply[]} */
    const replies = [];
    try {
      for (const [action, body] of requests) replies.push(await post(`corrections/${action}`, body));
      toast(text, { label: "Undo", run: undo });
      return replies[0];
    } catch (error) {
      toastError(failure, error);
      return null;
    } finally {
      refreshViewSoon();
      if (replies.length > 0) done.push({ text, steps: replies.map((reply) => reply.step) });
    }
  });
}

/**
 * @param {number} [step] Without it, the gallery's last correction, whoever made it.
 * @returns {Promise<string>} The name of what was taken back.
 */
async function takeBack(step) {
  const reply = await post("corrections/undo", { step });
  for (const action of done) action.steps = action.steps.filter((own) => own <= reply.step);
  done = done.filter((action) => action.steps.length > 0);
  corrections.dispatchEvent(new Event("undo"));
  refreshView();
  return reply.undone;
}

async function undoAnyones() {
  const text = "The gallery's last correction was made earlier, in another tab or with the command.";
  if (!await confirmAction("Take back the last correction?", text, "Undo it")) return;
  await enqueue(() =>
    takeBack().then(
      (name) => toast(`Undone: the last “${name}”`),
      (error) => toastError("Nothing was undone.", error),
    )
  );
}

export function undo() {
  return enqueue(async () => {
    const last = done.at(-1);
    if (!last) return void undoAnyones();
    try {
      for (const step of last.steps.toReversed()) await takeBack(step);
      toast(`Undone: ${last.text}`);
    } catch (error) {
      const isOvertaken = error instanceof ApiError && error.status === 409;
      toastError(
        "Nothing was undone.",
        error,
        isOvertaken ? { label: "Undo the latest…", run: undoAnyones } : undefined,
      );
    }
  });
}

/**
 * @param {object} body
 * @returns {Promise<boolean>} True if they are erased.
 */
export function erase(body) {
  return enqueue(async () => {
    try {
      await post("corrections/forget", body);
    } catch (error) {
      toastError("They were not forgotten.", error);
      return false;
    }
    done = []; // It may hold their name.
    corrections.dispatchEvent(new Event("undo"));
    toast("Forgotten");
    return true;
  });
}
