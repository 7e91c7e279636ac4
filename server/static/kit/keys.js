// Keyboard shortcuts.

/**
 * A shortcut is spelt as in "y", "Escape", "Alt+Enter" or "Ctrl+z", where Ctrl is also a Mac's Command key.
 * @param {KeyboardEvent} event
 */
export function shortcutOf(event) {
  // On a Mac, Alt changes the letter.
  const key = event.altKey && event.code.startsWith("Key") ? event.code.slice("Key".length) : event.key ?? "";
  const hasCtrl = event.ctrlKey || event.metaKey;
  const modifiers = (hasCtrl ? "Ctrl+" : "") + (event.altKey ? "Alt+" : "");
  return modifiers + (hasCtrl && event.shiftKey ? "Shift+" : "") +
    (key.length === 1 ? key.toLowerCase() : key);
}

/**
 * True if the key is meant for a dialog or for the control that has the focus.
 * @param {KeyboardEvent} event
 */
export function isTaken(event) {
  const { target } = event;
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return true;
  if (event.altKey) return false;
  if (target instanceof HTMLInputElement && target.type === "range") {
    return /^(Arrow|Page|Home|End)/.test(event.key);
  }
  if (target instanceof HTMLInputElement) return target.value !== "" || !(event.ctrlKey || event.metaKey);
  if (target instanceof HTMLVideoElement) return event.key !== "Escape";
  return ["Enter", " "].includes(event.key) && target instanceof Element &&
    target.matches("a, button, summary");
}

/**
 * Listens on the whole page. A key that is held down acts once.
 * @param {Record<string, () => unknown>} actions By shortcut.
 * @param {AbortSignal} [signal] Ends the listening.
 */
export function onKeys(actions, signal) {
  addEventListener("keydown", (event) => {
    const action = actions[shortcutOf(event)];
    if (!action || isTaken(event)) return;
    event.preventDefault();
    if (!event.repeat) action();
  }, { signal });
}

/**
 * Listens on the whole page for keys that repeat while they are held down.
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions By shortcut.
 */
export function onRepeatingKeys(actions) {
  addEventListener("keydown", (event) => {
    const action = actions[shortcutOf(event)];
    if (!action || isTaken(event)) return;
    event.preventDefault();
    action(event);
  });
}
