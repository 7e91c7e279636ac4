// The queue of suggestions.

import { get, queryString } from "../kit/api.js";
import { button, fill, h, holdsFocus, notice, tabs } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { refreshViewSoon, setTitle } from "../kit/router.js";
import { sleep } from "../kit/timing.js";
import { answer } from "./candidates.js";
import { corrections } from "./history.js";
import { gridQuestion, singleQuestion } from "./questions.js";

/** @typedef {import("./model.js").Someone} Someone */
/** @typedef {import("./model.js").Suggestion} Suggestion */

const PAUSE_MS = 1500;
const BATCH = 300;
const MOST_SUGGESTIONS = 1000; // The API's limit.

/** The pairs that were answered with "unsure". The gallery is not told, so they return after a reload. */
const unsure = new Set();

/**
 * @param {Someone} from
 * @param {Someone} into
 */
function pairOf(from, into) {
  return `${from.number} ${into.number}`;
}

/**
 * Those that would give faces a name come first. Among equals, one is worth more if it is likelier, and if
 * it settles more faces.
 * @param {Suggestion} a
 * @param {Suggestion} b
 */
function mostUsefulFirst(a, b) {
  const worth = (/** @type {Suggestion} */ { similarity, from }) =>
    similarity * (1 + Math.log10(from.faces || 1));
  return Number(b.into.name !== null) - Number(a.into.name !== null) || worth(b) - worth(a);
}

/**
 * @param {import("../kit/router.js").Route} route
 * @returns {import("../kit/router.js").View}
 */
export function reviewView({ id, query, signal }) {
  const isGrid = id === "grid";
  const only = query.get("who");
  /** @type {Suggestion[]} */
  let suggestions = [];
  let isCutShort = false;
  let answeredAt = -Infinity;
  /** Answers that the list does not show yet. @type {Set<(suggestion: Suggestion) => boolean>} */
  const pending = new Set();
  /** @type {(import("./questions.js").Question & {into: Someone}) | null} */
  let question = null;
  let leaving = new AbortController();
  const summary = h("p", { class: "soft" }, "\u00a0");
  const stage = h("div", { class: "review", tabindex: -1, "aria-live": "polite" });
  signal.addEventListener("abort", () => leaving.abort());
  corrections.addEventListener("undo", () => {
    question = null;
    pending.clear();
  }, { signal });

  /**
   * @param {Someone} into
   * @param {Someone[]} same
   * @param {Someone[]} different
   * @param {Someone[]} doubtful
   */
  async function settle(into, same, different, doubtful) {
    for (const from of doubtful) unsure.add(pairOf(from, into));
    if (doubtful.length > 0) return show();
    const merged = new Set(same.map((from) => from.number));
    const refused = new Set(different.map((from) => pairOf(from, into)));
    const isAnswered = (/** @type {Suggestion} */ { from, into }) =>
      merged.has(from.number) || merged.has(into.number) || refused.has(pairOf(from, into));
    pending.add(isAnswered);
    answeredAt = performance.now();
    show();
    await answer(into, same, different);
    await refreshViewSoon();
    pending.delete(isAnswered);
    show();
  }

  function finished() {
    if (unsure.size === 0) {
      const link = h("a", { class: "button", href: "#/people" }, "Go to People");
      return notice(
        "check",
        "Nothing to review",
        "More questions come as you name people and add photos.",
        link,
      );
    }
    const askAgain = () => {
      unsure.clear();
      show();
    };
    const advice = `You were unsure about ${count(unsure.size, "suggestion")}.`;
    return notice("check", "That was the last", advice, button("Ask again", askAgain));
  }

  /** The question on the screen stays for as long as it is open, so that no answer goes to another. */
  function show() {
    if (signal.aborted) return;
    const open = suggestions.filter((each) =>
      !unsure.has(pairOf(each.from, each.into)) && ![...pending].some((isAnswered) => isAnswered(each))
    );
    const groupsFor = (/** @type {Someone} */ into) =>
      open.filter((each) => each.into.number === into.number && each.into.name === into.name).map((each) =>
        each.from
      );
    summary.textContent = `${isCutShort ? "At least " : ""}${count(open.length, "suggestion")}`;
    const stillOpen = new Set(question && groupsFor(question.into).map((from) => from.number));
    if (question?.keep((from) => stillOpen.has(from.number))) return;

    leaving.abort();
    leaving = new AbortController();
    question = null;
    if (open.length > 0) {
      const { from, into } = open[0];
      const onAnswer = settle.bind(null, into);
      // Joining two named people deserves a question of its own.
      const asked = isGrid && !from.name
        ? gridQuestion(into, groupsFor(into).filter((each) => !each.name), onAnswer, leaving.signal)
        : singleQuestion(into, from, onAnswer, leaving.signal);
      question = { ...asked, into };
    }
    if (holdsFocus(stage)) stage.focus({ preventScroll: true });
    fill(stage, question?.element ?? finished());
  }

  async function refresh() {
    // Finding suggestions is the server's hardest job, so it waits for a pause in the answers.
    while (question && !signal.aborted && performance.now() < answeredAt + PAUSE_MS) {
      await sleep(PAUSE_MS / 20);
    }
    const limit = Math.min(BATCH + unsure.size, MOST_SUGGESTIONS);
    suggestions = (await get("suggestions", { who: only, limit }, signal)).suggestions.sort(mostUsefulFirst);
    isCutShort = suggestions.length === limit;
    show();
  }

  setTitle("Review");
  const ways = tabs("How to review", [
    { text: "One by one", href: `#/review${queryString({ who: only })}`, isCurrent: !isGrid },
    { text: "As a grid", href: `#/review/grid${queryString({ who: only })}`, isCurrent: isGrid },
  ]);
  const heading = h("div", { class: "heading" }, h("div", {}, h("h1", {}, "Review"), summary), ways);
  return { element: h("div", {}, heading, stage), refresh };
}
