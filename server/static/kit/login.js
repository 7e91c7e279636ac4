// Exchanges the key for a cookie that scripts cannot read. The key itself is stored nowhere.

import { openDialog } from "./dialog.js";
import { h } from "./dom.js";

const KEY_MARK = "#key=";

/** @type {Promise<unknown> | null} */
let asking = null;
/** @type {HTMLDialogElement | undefined} */
let dialog;

/**
 * @param {string} key
 * @returns {Promise<string>} Why it failed; empty if it did not.
 */
async function logIn(key) {
  const WRONG = "That is not the key of this server.";
  if (!/^[ -~\u00a0-\u00ff]+$/.test(key)) return WRONG;
  try {
    const response = await fetch("/mien/v1/session", { method: "POST", headers: { "x-api-key": key } });
    if (!response.ok) return response.status === 401 ? WRONG : (await response.json()).error;
  } catch {
    return "mien is not answering. Check that it is still running.";
  }
  dialog?.close("done");
  return "";
}

/** Takes a key out of the address and the tab's history, and logs in with it. */
export async function useKeyInAddress() {
  if (!location.hash.startsWith(KEY_MARK)) return;
  const key = location.hash.slice(KEY_MARK.length);
  history.replaceState(null, "", location.pathname);
  await logIn(key);
}

/** Resolves once the browser has logged in. */
export function askForKey() {
  asking ??= showForm().finally(() => asking = null);
  return asking;
}

async function showForm() {
  const input = h("input", {
    id: "key",
    type: "password",
    class: "field",
    autocomplete: "off",
    required: true,
  });
  const problem = h("p", { class: "problem", role: "alert" });
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    problem.textContent = await logIn(input.value.split(KEY_MARK).at(-1)?.trim() ?? "");
  };
  const form = h(
    "form",
    { class: "stack", onsubmit },
    h("p", {}, "Paste the address that mien printed when it started, or the key that you gave it."),
    h("label", { for: "key" }, "Key or address"),
    input,
    problem,
    h("button", { class: "button primary" }, "Unlock"),
  );
  // Nothing works without the key, so a dialog that is closed opens again.
  do {
    const opened = openDialog("Unlock mien", form);
    dialog = opened.dialog;
    await opened.closed;
  } while (dialog.returnValue !== "done");
  input.value = "";
}
