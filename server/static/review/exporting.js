// Writing the output, and what became of it.

import { post } from "../kit/api.js";
import { button, h } from "../kit/dom.js";
import { count, sentence } from "../kit/format.js";
import { toastError } from "../kit/toast.js";
import { editsSaved } from "./edits.js";
import { goToMoment } from "./navigation.js";
import { state, watch } from "./state.js";
import { progressBar, setUsable } from "./widgets.js";

async function startExport() {
  if (state.exported.state === "running") return;
  await editsSaved();
  await post("export").catch((error) => toastError("The export did not start.", error));
}

function stopExport() {
  return post("export/stop").catch((error) => toastError("The export did not stop.", error));
}

export function exportButton() {
  const element = button("Export", startExport, { icon: "download", kind: "primary" });
  watch(["exported"], () => setUsable(element, state.exported.state !== "running"));
  return element;
}

/** @returns {{tone: string, title: string, text: string}} */
function outcome() {
  const { exported, status: { output }, plan } = state;
  const faces = exported.visible?.length ?? 0;
  if (exported.state === "running") return { tone: "", title: "Exporting", text: output };
  if (exported.state === "failed") {
    return {
      tone: "bad",
      title: "The export failed",
      text: `${sentence(exported.error)} Your edits are saved.`,
    };
  }
  if (plan.revision > (exported.revision ?? 0)) {
    return {
      tone: "stale",
      title: "Edited since the export",
      text: `Export again to bring ${output} up to date.`,
    };
  }
  if (faces === 0) {
    return {
      tone: "",
      title: "Exported",
      text: `A search of ${output} found no face that shows by mistake.`,
    };
  }
  return {
    tone: "bad",
    title: `Exported, but ${count(faces, "face still shows", "faces still show")}`,
    text: `Cover what should not show in ${output}, and export again.`,
  };
}

export function exportPanel() {
  const [title, text] = [h("h2"), h("p")];
  const unread = state.source.files.filter(({ width }) => width === 0).length;
  const leftOut = unread > 0 &&
    h("p", {}, `${count(unread, "photo")} could not be read, and will have no copy.`);
  const progress = progressBar("Export");
  const stop = button("Stop", stopExport);
  const show = button("Show me", () => state.exported.visible && goToMoment(state.exported.visible[0]));
  const element = h(
    "section",
    { class: "panel export", "aria-label": "Export" },
    h("div", { role: "status" }, title, text, leftOut),
    progress.element,
    stop,
    show,
  );
  watch(["exported", "plan"], () => {
    const { exported } = state;
    const said = outcome();
    const isNews = title.textContent !== said.title && said.tone !== "stale";
    element.hidden = exported.state === "none";
    element.dataset.tone = said.tone;
    if (title.textContent !== said.title) title.textContent = said.title;
    if (text.textContent !== said.text) text.textContent = said.text;
    progress.element.hidden = stop.hidden = exported.state !== "running";
    show.hidden = said.tone !== "bad" || !exported.visible?.length;
    progress.set(exported);
    if (isNews) element.scrollIntoView({ block: "nearest" });
  });
  return element;
}
