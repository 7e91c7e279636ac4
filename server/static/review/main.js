// The frame around the editor, and what shows until the analysis is done.

import { get } from "../kit/api.js";
import { button, fill, h, notice } from "../kit/dom.js";
import { followEvents } from "../kit/events.js";
import { fileName, sentence } from "../kit/format.js";
import { useKeyInAddress } from "../kit/login.js";
import { coalesced } from "../kit/timing.js";
import { startEditor } from "./editor.js";
import { showFrame } from "./frames.js";
import { acceptExport, acceptPlan, state, update, watch } from "./state.js";
import { progressBar } from "./widgets.js";

const title = h("h1", { class: "one-line" }, "Review");
const tools = h("div", { class: "tools" });
const offline = h(
  "p",
  { class: "offline", role: "alert", hidden: true },
  "mien is not answering. Run the same command again, and this page will carry on.",
);
const main = h("main", { "aria-busy": "true" });
const progress = progressBar("Analysis");
const waiting = notice(
  "face",
  "Finding the faces",
  "This is done once, and may take minutes. The editor opens here when it is ready.",
  progress.element,
);
let isOpen = false;
let latestRevision = 0;

/** @param {import("../kit/dom.js").Child} content */
function showInstead(content) {
  if (main.firstChild !== content) fill(main, content);
  main.ariaBusy = "false";
}

const refreshPlan = coalesced(async () => {
  // This tab's own edit brings the plan with its reply.
  if (state.plan && !state.saving && state.plan.revision < latestRevision) acceptPlan(await get("plan"));
});

async function open() {
  isOpen = true;
  try {
    const [source, plan] = await Promise.all([get("source"), get("plan")]);
    update({ source, plan });
  } catch (error) {
    const again = button("Try again", () => location.reload());
    return showInstead(notice("warning", "The editor did not open", sentence(error), again));
  }
  startEditor(main, tools);
  watch(["saving"], () => refreshPlan().catch(() => {}));
  main.ariaBusy = "false";
}

/** @param {import("./state.js").Status} status */
function onStatus(status) {
  if (state.status && state.status.started !== status.started) return location.reload();
  update({ status });
  title.textContent = fileName(status.input.replace(/\/+$/, ""));
  document.title = `${title.textContent} – mien review`;
  if (status.state === "failed") {
    const advice = `${sentence(status.error)} Mend that, and run the command again.`;
    showInstead(notice("warning", "This cannot be reviewed", advice));
  } else if (status.state === "analysing") {
    progress.set(status);
    showInstead(waiting);
  } else if (status.state === "ready" && !isOpen) {
    open();
  }
}

/** @param {boolean} isConnected */
function onConnection(isConnected) {
  offline.hidden = isConnected || state.status?.state === "failed";
  if (isConnected && state.shown?.error) showFrame();
}

fill(
  document.body,
  h(
    "header",
    { class: "top" },
    h("span", { class: "brand" }, h("img", { src: "/kit/logo.svg", alt: "" }), h("span", {}, "mien")),
    title,
    tools,
  ),
  offline,
  main,
  h("aside", { class: "dock", "aria-label": "Messages" }, h("div", { id: "toasts", role: "status" })),
);
addEventListener("hashchange", useKeyInAddress);
await useKeyInAddress();
followEvents(
  {
    status: onStatus,
    export: acceptExport,
    plan: ({ revision }) => {
      latestRevision = revision;
      refreshPlan().catch(() => {}); // Reconnecting repeats the event.
    },
  },
  onConnection,
  "status",
);
