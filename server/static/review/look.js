// How the covers look.

import { h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { changeLook } from "./edits.js";
import { state, watch } from "./state.js";
import { choices, toggle } from "./widgets.js";

/** @type {Record<string, string>} */
const STYLES = { blur: "Blur", pixelate: "Pixelate", fill: "Fill" };

/**
 * @param {string} name
 * @param {HTMLElement[]} controls
 */
function setting(name, ...controls) {
  return h("div", { class: "setting" }, h("span", { "aria-hidden": "true" }, name), ...controls);
}

export function lookPanel() {
  const summary = h("span", { class: "soft one-line" });
  const style = choices("Style", STYLES, (style) => changeLook({ style }));
  const shape = choices("Shape", { box: "Box", ellipse: "Ellipse" }, (shape) => changeLook({ shape }));
  const softEdge = toggle("Soft edge", () => changeLook({ soft_edge: !state.plan.look.soft_edge }));
  const margin = h("input", { type: "range", min: -10, max: 200, step: 5, "aria-label": "Margin" });
  const percent = h("span", { class: "percent", "aria-hidden": "true" });
  const showMargin = () => margin.ariaValueText = percent.textContent = `${margin.value}%`;
  margin.oninput = showMargin;
  margin.onchange = () => changeLook({ margin: margin.valueAsNumber / 100 });

  watch(["plan", "saving"], () => {
    const { look } = state.plan;
    summary.textContent = [STYLES[look.style], look.shape, ...look.soft_edge ? ["soft"] : []].join(", ");
    style.set(look.style);
    shape.set(look.shape);
    softEdge.ariaChecked = `${look.soft_edge}`;
    if (state.saving) return; // The slider may be further already.
    margin.valueAsNumber = Math.round(100 * look.margin);
    showMargin();
  });
  return h(
    "details",
    { class: "panel look" },
    h("summary", {}, h("h2", {}, "Look"), summary, icon("next")),
    setting("Style", style.element),
    setting("Shape", shape.element),
    setting("Soft edge", softEdge),
    setting("Margin", margin, percent),
  );
}
