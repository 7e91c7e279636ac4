// Takes the result of a search out of the gallery: as a ZIP file, or as names in sidecars.

import { apiUrl, post } from "../kit/api.js";
import { buttonRow, confirmAction, openDialog } from "../kit/dialog.js";
import { button } from "../kit/dom.js";
import { count, number } from "../kit/format.js";
import { toast, toastError } from "../kit/toast.js";
import { failureList } from "./indexing.js";

/** @typedef {import("./photo_list.js").PhotoList} PhotoList */

/** @param {PhotoList} list */
export function albumUrl({ like, entries, query }) {
  return apiUrl("album", like ? { photo: entries.map((entry) => entry.key) } : query);
}

/**
 * What a picture found is asked for by its paths, a few at a time since an address has a limited length.
 * @param {PhotoList} list
 */
function questionsFor({ like, files, query }) {
  const STEP = 10;
  if (!like) return [query];
  return files.flatMap((_, index) => index % STEP === 0 ? [{ under: files.slice(index, index + STEP) }] : []);
}

/** @param {PhotoList} list */
export async function writeSidecars(list) {
  const text =
    "The names go into a small .xmp file beside each of these photos, which other photo programs " +
    "read. The photos themselves are not changed.";
  if (!await confirmAction("Write sidecars?", text, "Write")) return;
  toast("Writing sidecars…");
  const sum = { written: 0, unchanged: 0, failed: 0, failures: [] };
  try {
    for (const question of questionsFor(list)) {
      const { written, unchanged, failed, failures } = await post("sidecars", undefined, question);
      sum.written += written;
      sum.unchanged += unchanged;
      sum.failed += failed;
      sum.failures = sum.failures.concat(failures);
    }
  } catch (error) {
    return toastError("Not all sidecars were written.", error);
  }
  toast(`Wrote ${count(sum.written, "sidecar")}; ${number(sum.unchanged)} needed no change`);
  if (sum.failed === 0) return;
  const title = `${count(sum.failed, "sidecar")} could not be written`;
  const { dialog } = openDialog(
    title,
    failureList(sum, title),
    buttonRow(button("Close", () => dialog.close())),
  );
}
