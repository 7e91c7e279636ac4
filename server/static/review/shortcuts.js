// The editor's keys, and the dialog that lists them.

import { buttonRow, openDialog } from "../kit/dialog.js";
import { button, h } from "../kit/dom.js";
import { onKeys, onRepeatingKeys } from "../kit/keys.js";
import { deleteSelected, followSelected, trimSelected, undo } from "./edits.js";
import { goTo, leap, step, stepMoment, togglePlaying } from "./navigation.js";
import { zoomTimeline } from "./ruler.js";
import { toggleSelectedCover } from "./selection.js";
import { frameCount, isVideo } from "./source.js";
import { drawNewBox, placeSelectedBox } from "./stage.js";
import { state, update } from "./state.js";

export function showShortcuts() {
  const video = isVideo();
  const lines = [
    [["←", "→"], video ? "A frame; with Shift, a second" : "A photo; with Shift, ten"],
    [["Home", "End"], "The first or the last"],
    video && [["Space"], "Play or pause"],
    [["N", "P"], "The next or previous moment to check"],
    [["O", "B"], "The original, or both"],
    [["Z"], "Magnify the picture"],
    [["+", "−"], "Zoom the timeline"],
    [["A"], "Add a box"],
    [["S"], "Select the next box in the picture"],
    [["C"], "Cover it, or leave it clear"],
    [["M"], "Move or resize it"],
    video && [["F"], "Follow it from here on"],
    video && [["[", "]"], "Start or end it here"],
    [["Del"], "Delete it"],
    [["Ctrl+Z"], "Undo"],
  ].flatMap((line) =>
    line ? [h("dt", {}, ...[line[0]].flat().map((key) => h("kbd", {}, key))), h("dd", {}, `${line[1]}`)] : []
  );
  const { dialog } = openDialog(
    "Keys",
    h("dl", { class: "keys" }, ...lines),
    buttonRow(button("Close", () => dialog.close())),
  );
}

function selectNextBox() {
  const tracks = state.shown?.boxes.map(({ track }) => track) ?? [];
  update({ selected: tracks[(tracks.indexOf(state.selected) + 1) % tracks.length] ?? 0 });
}

/** @param {"beside" | "original"} view */
function toggleView(view) {
  update({ view: state.view === view ? "preview" : view });
}

export function listenToKeys() {
  onRepeatingKeys({
    ArrowLeft: ({ shiftKey }) => (shiftKey ? leap : step)(-1),
    ArrowRight: ({ shiftKey }) => (shiftKey ? leap : step)(1),
  });
  onKeys({
    Home: () => goTo(0),
    End: () => goTo(frameCount() - 1),
    " ": togglePlaying,
    n: () => stepMoment(1),
    p: () => stepMoment(-1),
    o: () => toggleView("original"),
    b: () => toggleView("beside"),
    z: () => update({ isMagnified: !state.isMagnified }),
    "+": () => zoomTimeline(1),
    "=": () => zoomTimeline(1),
    "-": () => zoomTimeline(-1),
    a: drawNewBox,
    s: selectNextBox,
    c: toggleSelectedCover,
    m: placeSelectedBox,
    f: followSelected,
    "[": () => trimSelected("start"),
    "]": () => trimSelected("end"),
    Delete: deleteSelected,
    Backspace: deleteSelected,
    Escape: () => state.isDrawing ? drawNewBox() : update({ selected: 0 }),
    "Ctrl+z": undo,
    "?": showShortcuts,
  });
  // A button that was clicked gives the focus up, or Space would press it again instead of playing.
  addEventListener("click", ({ detail }) => {
    const focused = document.activeElement;
    if (detail > 0 && focused instanceof HTMLButtonElement && !focused.closest("dialog")) focused.blur();
  });
}
