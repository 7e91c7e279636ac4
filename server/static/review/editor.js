// Puts the editor together, once the plan is there.

import { fill, h, iconButton } from "../kit/dom.js";
import { undo } from "./edits.js";
import { exportButton, exportPanel } from "./exporting.js";
import { keepFrameShown } from "./frames.js";
import { lookPanel } from "./look.js";
import { momentsPanel } from "./moments.js";
import { keepPlace } from "./place.js";
import { selectionPanel } from "./selection.js";
import { listenToKeys, showShortcuts } from "./shortcuts.js";
import { stage } from "./stage.js";
import { state, watch } from "./state.js";
import { timeline } from "./timeline.js";
import { toolbar } from "./toolbar.js";
import { setUsable } from "./widgets.js";

/**
 * @param {HTMLElement} main
 * @param {HTMLElement} tools The part of the page's header that is the editor's.
 */
export function startEditor(main, tools) {
  keepPlace();
  const saved = h("p", { class: "saved soft one-line", title: `Each edit is saved to ${state.status.plan}` });
  const undoButton = iconButton("undo", "Undo", undo);
  const keys = iconButton("keyboard", "Keys", showShortcuts);
  keys.classList.add("for-keyboards");
  watch(["saving"], () => saved.textContent = state.saving || "Saved");
  watch(["plan"], () => setUsable(undoButton, state.plan.can_undo));
  fill(tools, saved, undoButton, keys, exportButton());

  main.className = "editor";
  fill(
    main,
    h("section", { class: "viewer", "aria-label": "Picture" }, stage(), toolbar()),
    h("div", { class: "panels" }, exportPanel(), selectionPanel(), momentsPanel(), lookPanel()),
    timeline(),
  );
  keepFrameShown();
  listenToKeys();
  addEventListener("beforeunload", (event) => state.saving && event.preventDefault());
}
