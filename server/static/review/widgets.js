// Controls that several parts of the editor use.

import { h } from "../kit/dom.js";
import { roughly } from "../kit/format.js";

/**
 * Its state is its `ariaChecked`.
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function toggle(label, onclick) {
  return h("button", { type: "button", class: "switch", role: "switch", "aria-label": label, onclick });
}

/**
 * Buttons of which one is pressed.
 * @template {string} Value
 * @param {string} label
 * @param {Record<Value, string>} names By value.
 * @param {(value: Value) => unknown} choose
 */
export function choices(label, names, choose) {
  const values = /** @type {Value[]} */ (Object.keys(names));
  const buttons = values.map((value) =>
    h("button", { type: "button", onclick: () => choose(value) }, names[value])
  );
  return {
    element: h("div", { class: "choices", role: "group", "aria-label": label }, ...buttons),
    /** @param {string} chosen */
    set: (chosen) => buttons.forEach((each, index) => each.ariaPressed = `${values[index] === chosen}`),
  };
}

/**
 * It keeps the focus, which a disabled button would lose.
 * @param {HTMLElement} control
 * @param {boolean} isUsable
 */
export function setUsable(control, isUsable) {
  control.ariaDisabled = isUsable ? null : "true";
}

/** @param {string} label */
export function progressBar(label) {
  const bar = h("progress", { "aria-label": label, max: 1 });
  const text = h("p", { class: "soft" });
  return {
    element: h("div", { class: "progress" }, bar, text),
    /** @param {import("./state.js").Progress} progress */
    set({ done, total, seconds_left }) {
      if (total > 0) bar.value = done / total;
      else bar.removeAttribute("value");
      const left = seconds_left === null ? "" : `, about ${roughly(seconds_left)} left`;
      text.textContent = total > 0
        ? `${Math.floor(100 * done / total)}%${left}`
        : done > 0
        ? "Working…"
        : "Starting…";
    },
  };
}
