// Shows the view that the address names, as in #/person/7?show=photos, and keeps it current.

import { ApiError } from "./api.js";
import { button, fill, h, notice } from "./dom.js";
import { sentence } from "./format.js";
import { useKeyInAddress } from "./login.js";
import { coalesced, sleep } from "./timing.js";

/**
 * @typedef {object} Route
 * @property {string} name The first part of the path.
 * @property {string} id The second part; empty if there is none.
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Fires when the view is left.
 *
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => Promise<unknown>} refresh Reads from the server and shows the result. Calls never overlap.
 */

const EVENT_DELAY_MS = 70;
const LEAST_REST_MS = 400;

let isOutdated = false;
let leaving = new AbortController();
/** @type {() => Promise<unknown>} */
let refresh = () => Promise.resolve();
/** How far down each entry of the history was scrolled. @type {Map<number, number>} */
const scrolls = new Map();

/** Resolves once the view shows what the server had at this call, or else why it cannot. */
export function refreshView() {
  return refresh();
}

/** Like `refreshView` after a change of our own. It waits for the server's event, so that one refresh serves both. */
export const refreshViewSoon = coalesced(refreshView, EVENT_DELAY_MS);

/** Indexing changes the gallery many times a second. Following that gets at most a fifth of the time. */
const catchUp = coalesced(async () => {
  if (!isOutdated) return;
  const start = performance.now();
  await refresh();
  await sleep(Math.max(LEAST_REST_MS, 4 * (performance.now() - start)));
}, EVENT_DELAY_MS);

/** Has the view follow a change on the server. */
export function noteChange() {
  isOutdated = true;
  catchUp();
}

/**
 * Goes to an address in place of the present one.
 * @param {string} hash
 */
export function redirect(hash) {
  history.replaceState({ isFirst: history.state?.isFirst }, "", hash);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Goes back, but not out of the page. */
export function goBack() {
  if (history.state?.isFirst) redirect("#/");
  else history.back();
}

/** @param {string} title */
export function setTitle(title) {
  document.title = `${title} · mien`;
}

/** @param {unknown} error */
function isGone(error) {
  return error instanceof ApiError && [400, 404, 409].includes(error.status);
}

/** @param {unknown} error */
function failure(error) {
  if (!isGone(error)) {
    return notice("warning", "This could not be loaded", sentence(error), button("Try again", refreshView));
  }
  const home = h("a", { class: "button", href: "#/" }, "Go to the start");
  return notice(
    "question",
    "This is not here",
    `${sentence(error)} It may have been changed or removed.`,
    home,
  );
}

/**
 * @param {HTMLElement} main
 * @param {View} view
 * @param {AbortSignal} signal
 */
function mount(main, view, signal) {
  const problem = h("div", { role: "alert" });
  const focused = document.activeElement?.id;
  fill(main, view.element, problem);
  scrollTo(0, 0);
  ((focused && document.getElementById(focused)) || main).focus({ preventScroll: true });
  main.ariaBusy = "true";
  let hasLoaded = false;
  refresh = coalesced(async () => {
    if (signal.aborted) return;
    isOutdated = false;
    try {
      await view.refresh();
      view.element.hidden = false;
      fill(problem);
      if (!hasLoaded && !signal.aborted) scrollTo(0, scrolls.get(history.state.entry) ?? scrollY);
      hasLoaded = true;
    } catch (error) {
      if (!signal.aborted && !(error instanceof ApiError)) reportError(error);
      // A passing fault leaves what is shown, with anything that was typed into it.
      if (hasLoaded && !isGone(error)) return;
      view.element.hidden = true;
      fill(problem, failure(error));
    }
    if (!signal.aborted) main.ariaBusy = "false";
  });
  refresh();
}

/**
 * @param {HTMLElement} main
 * @param {(route: Route) => View} viewFor
 */
export function startRouter(main, viewFor) {
  const show = async (isFirst = false) => {
    leaving.abort();
    const { signal } = leaving = new AbortController();
    if (location.hash.startsWith("#key=")) await useKeyInAddress();
    history.replaceState({ entry: Math.random(), isFirst, ...history.state }, "");
    const [path, query] = location.hash.slice("#/".length).split("?");
    const [name, id = ""] = path.split("/");
    mount(
      main,
      viewFor({ name, id: encodeURIComponent(id), query: new URLSearchParams(query), signal }),
      signal,
    );
  };
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => main.ariaBusy === "false" && scrolls.set(history.state?.entry, scrollY));
  addEventListener("hashchange", () => show());
  show(true);
}
