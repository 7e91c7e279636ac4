// The list of the moments to check. Faces that an export found come first.

import { button, fill, h, holdsFocus, iconButton } from "../kit/dom.js";
import { number } from "../kit/format.js";
import { icon } from "../kit/icons.js";
import { allMoments, clamp, goToMoment, momentKey, stepMoment } from "./navigation.js";
import { frameName, isVideo, lengthName } from "./source.js";
import { state, watch } from "./state.js";

/** @type {Record<string, string>} */
const TITLES = {
  unseen: "A face was lost",
  faint: "This may be a face",
  uncertain: "Not sure who this is",
  visible: "A face still shows",
};

/** @param {import("./state.js").Moment} moment */
function momentButton(moment) {
  const length = isVideo() ? `, ${lengthName(moment.last_frame - moment.first_frame + 1)}` : "";
  return h(
    "button",
    { type: "button", class: "moment", "data-doubt": moment.doubt, onclick: () => goToMoment(moment) },
    h("span", { class: "dot" }),
    h("span", {}, TITLES[moment.doubt], h("small", { class: "one-line" }, frameName(moment.frame) + length)),
    h("span", { class: "seen", role: "img", "aria-label": "Seen" }, icon("check")),
  );
}

export function momentsPanel() {
  const tally = h("span", { class: "soft" });
  const list = h("div", { class: "moments", role: "group", "aria-label": "Moments, the riskiest first" });
  const previous = iconButton("previous", "Previous moment", () => stepMoment(-1));
  const next = button("Next", () => stepMoment(1), { key: "N" });
  next.ariaLabel = "Next moment";
  const empty = h(
    "p",
    { class: "soft" },
    "No moment is in doubt. Still look through it all before you publish.",
  );
  const spoken = h("p", { class: "unseen", role: "status" });
  /** @type {string[]} */
  let keys = [];
  /** @type {HTMLElement[]} */
  let buttons = [];
  let current = -1;

  // The list is one stop for the Tab key, however long it is.
  list.onkeydown = (event) => {
    const sign = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!sign) return;
    event.preventDefault();
    stepMoment(sign);
  };
  watch(["plan", "exported", "moment", "seen"], () => {
    const moments = allMoments();
    const hadFocus = holdsFocus(list);
    const keysNow = moments.map(momentKey);
    if (keysNow.join(" ") !== keys.join(" ")) {
      [keys, buttons] = [keysNow, moments.map(momentButton)];
      fill(list, ...buttons);
      list.scrollTop = 0;
    }
    const seen = new Set(state.seen);
    const index = state.moment ? keys.indexOf(momentKey(state.moment)) : -1;
    for (const [each, element] of buttons.entries()) {
      element.ariaCurrent = each === index ? "true" : null;
      element.tabIndex = each === Math.max(index, 0) ? 0 : -1;
      element.classList.toggle("is-seen", seen.has(keys[each]));
    }
    tally.textContent = `${number(keys.filter((key) => seen.has(key)).length)} of ${
      number(keys.length)
    } seen`;
    for (const element of [tally, previous, next, list]) element.hidden = keys.length === 0;
    empty.hidden = keys.length > 0;
    if (hadFocus) buttons[Math.max(index, 0)]?.focus({ preventScroll: true });
    if (index >= 0 && index !== current) {
      const { offsetTop, offsetHeight } = buttons[index];
      list.scrollTop = clamp(list.scrollTop, offsetTop + offsetHeight - list.clientHeight, offsetTop);
      spoken.textContent = `${TITLES[moments[index].doubt]}, ${frameName(moments[index].frame)}`;
    }
    current = index;
  });
  return h(
    "section",
    { class: "panel to-check", "aria-label": "To check" },
    h("header", {}, h("div", {}, h("h2", {}, "To check"), tally), previous, next),
    list,
    empty,
    spoken,
  );
}
