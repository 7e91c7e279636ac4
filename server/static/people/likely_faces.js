// The tray that offers someone's other likely faces as soon as they are named. It never takes the focus.

import { get } from "../kit/api.js";
import { button, fill, h, holdsFocus, iconButton } from "../kit/dom.js";
import { onKeys } from "../kit/keys.js";
import { coalesced } from "../kit/timing.js";
import { answer, Candidates } from "./candidates.js";
import { corrections } from "./history.js";
import { who } from "./model.js";

/** @typedef {import("./model.js").Someone} Someone */

export const tray = h("section", {
  class: "tray",
  "aria-label": "Likely faces",
  "aria-live": "polite",
  hidden: true,
});
let closing = new AbortController();
/** @type {Someone | null} */
let wanted = null;
/** Where the focus was when the tray opened. @type {Element | null} */
let opener = null;

function close() {
  if (holdsFocus(tray) && opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  closing.abort();
  wanted = null;
  tray.hidden = true;
  fill(tray);
}

corrections.addEventListener("undo", close);
addEventListener("hashchange", close);

const load = coalesced(async () => {
  const person = wanted;
  if (!person) return;
  /** @type {{suggestions: import("./model.js").Suggestion[]}} */
  const { suggestions } = await get("suggestions", { who: who(person) });
  const most = innerWidth < 1100 ? 4 : 6; // One row.
  const groups = suggestions.map((each) => each.from).filter((from) => !from.name).slice(0, most);
  if (person !== wanted || groups.length === 0) return;

  const { signal } = closing = new AbortController();
  const candidates = new Candidates(groups, "small", signal);
  const accept = () => {
    answer(person, candidates.those(true), candidates.those(false));
    close();
  };
  onKeys({ "Alt+Enter": accept }, signal);
  fill(
    tray,
    h(
      "header",
      {},
      h("h2", {}, `Also ${person.name}?`),
      h("small", { class: "soft" }, "Untick any that are not."),
    ),
    candidates.element,
    h(
      "footer",
      {},
      button("Confirm", accept, { kind: "primary", key: "Alt Enter" }),
      iconButton("close", "Not now", close),
    ),
  );
  opener = document.activeElement;
  tray.hidden = false;
});

/** @param {Someone} person */
export function showLikelyFaces(person) {
  close();
  wanted = person;
  load().catch(() => {}); // Review has the same suggestions, and tells of a fault.
}
