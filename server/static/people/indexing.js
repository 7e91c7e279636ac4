// How far indexing is: a strip with its progress, and a dialog with the folders and the files that failed.

import { post } from "../kit/api.js";
import { buttonRow, openDialog } from "../kit/dialog.js";
import { button, h, iconButton } from "../kit/dom.js";
import { count, number, roughly, sentence } from "../kit/format.js";
import { toast, toastError } from "../kit/toast.js";

/** Null until the server has told. @type {import("./model.js").Indexing | null} */
export let indexing = null;

const title = h("strong", { role: "status" });
const detail = h("span", { class: "soft" });
const bar = h("progress", { "aria-label": "Files read" });
export const progressStrip = h(
  "section",
  { class: "strip", "aria-label": "Indexing", hidden: true },
  title,
  detail,
  bar,
);
export const failuresButton = button("", showFolders, { icon: "warning", kind: "quiet failures" });
export const foldersButton = iconButton("folder", "Folders", showFolders);
failuresButton.hidden = true;

/** @param {import("./model.js").Indexing} status */
export function showIndexing(status) {
  indexing = status;
  const { state, done, total, seconds_left: seconds, failed, error } = status;
  const timeLeft = seconds === null ? "" : ` · about ${roughly(seconds)} left`;
  const [headline, more] = {
    scanning: ["Looking through your folders", ""],
    reading: ["Finding faces", `${number(done)} of ${count(total, "file")}${timeLeft}`],
    grouping: ["Grouping faces", "Nearly done"],
    idle: ["Indexing has stopped", error ? `${sentence(error)} It will try again.` : ""],
  }[state];
  if (title.textContent !== headline) title.textContent = headline; // A screen reader says each change.
  detail.textContent = more;
  if (state === "reading" && total > 0) bar.value = done / total;
  else bar.removeAttribute("value");
  bar.hidden = state === "idle";
  progressStrip.hidden = state === "idle" && !error;
  failuresButton.hidden = failed === 0;
  failuresButton.children[1].textContent = `${number(failed)} failed`;
}

/**
 * @param {{failed: number, failures: {file: string, error: string}[]}} report
 * @param {string} label
 */
export function failureList({ failed, failures }, label) {
  return h(
    "ul",
    { class: "files", tabindex: 0, "aria-label": label },
    ...failures.map(({ file, error }) => h("li", {}, file, h("small", { class: "soft" }, sentence(error)))),
    failed > failures.length && h("li", {}, `and ${number(failed - failures.length)} more`),
  );
}

function showFolders() {
  if (!indexing) return;
  const { folders, failed } = indexing;
  const lookNow = () => {
    dialog.close();
    post("indexing").then(
      () => toast("Looking for new photos"),
      (error) => toastError("It cannot look now.", error),
    );
  };
  const advice = folders.length > 0
    ? "New photos in these folders are picked up by themselves."
    : "No folder is watched. To add photos, start again with: mien serve GALLERY FOLDER";
  const { dialog } = openDialog(
    "Folders",
    h("p", {}, advice),
    folders.length > 0 &&
      h(
        "ul",
        { class: "files", tabindex: 0, "aria-label": "Folders" },
        ...folders.map((path) => h("li", {}, path)),
      ),
    failed > 0 && h("strong", {}, `${count(failed, "file")} could not be read`),
    failed > 0 && failureList(indexing, "Files that could not be read"),
    buttonRow(folders.length > 0 && button("Look now", lookNow), button("Close", () => dialog.close())),
  );
}
