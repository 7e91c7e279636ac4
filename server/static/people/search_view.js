// All the photos, narrowed by who is in them, by date, or by a face in another picture.

import { ApiError, get, queryString } from "../kit/api.js";
import { button, fill, h, iconButton, notice } from "../kit/dom.js";
import { count, sentence } from "../kit/format.js";
import { icon } from "../kit/icons.js";
import { redirect, refreshView, setTitle } from "../kit/router.js";
import { albumUrl, writeSidecars } from "./exporting.js";
import { nameOf, who } from "./model.js";
import { nameField } from "./name_field.js";
import { PhotoGrid } from "./photo_grid.js";

/** The picture to search by. It is kept only in memory, so a reload drops it. @type {File | null} */
let picture = null;

/** @param {File | undefined} file */
function searchBy(file) {
  if (!file) return;
  picture = file;
  const [path, query] = location.hash.split("?");
  const kept = new URLSearchParams(path === "#/photos" ? query : "");
  kept.set("like", "picture");
  if (location.hash === `#/photos?${kept}`) redirect(location.hash);
  else location.hash = `#/photos?${kept}`;
}

/** A picture may be dropped or pasted on any view. */
export function searchByDroppedPhotos() {
  addEventListener(
    "dragover",
    (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
  );
  addEventListener("drop", (event) => {
    if (event.dataTransfer?.files[0]) event.preventDefault();
    searchBy(event.dataTransfer?.files[0]);
  });
  addEventListener("paste", (event) => searchBy(event.clipboardData?.files[0]));
}

/**
 * @param {string} text
 * @param {() => unknown} remove
 */
function chip(text, remove) {
  return h(
    "li",
    { class: "chip" },
    h("span", { class: "one-line" }, text),
    iconButton("close", `Remove: ${text}`, remove),
  );
}

/**
 * @param {import("../kit/router.js").Route} route
 * @returns {import("../kit/router.js").View}
 */
export function searchView({ query, signal }) {
  const question = {
    with: query.getAll("with"),
    without: query.getAll("without"),
    since: query.get("since") ?? "",
    until: query.get("until") ?? "",
  };
  let like = query.has("like") ? picture : null;
  const grid = new PhotoGrid(
    notice("search", "No photos", "Ask for fewer people or other dates, or add photos to your folders."),
    signal,
  );
  const summary = h("p", { class: "soft", role: "status" }, "\u00a0");
  const problem = h("p", { class: "problem", role: "alert" });
  const chips = h("ul", { class: "chips", "aria-label": "Conditions" });
  const download = h("a", { class: "button", download: "photos.zip" }, icon("download"), "Download");
  const sidecars = button("Write sidecars", () => writeSidecars(grid.list), { icon: "tag" });
  const exports = h("div", { class: "button-row", hidden: true }, download, sidecars);
  let chipTexts = "";

  /** The view stays, so that the focus does. */
  function change() {
    history.pushState(
      { entry: Math.random() },
      "",
      `#/photos${queryString({ ...question, like: like && "picture" })}`,
    );
    refreshView();
  }

  /**
   * @param {"with" | "without"} side
   * @param {string} label
   */
  function personField(side, label) {
    const field = nameField({
      label,
      placeholder: `${label}…`,
      onlyKnown: true,
      onSubmit({ name, person }) {
        if (!person) return problem.textContent = name && `No one is named ${name}.`;
        question[side] = [...new Set([...question[side], who(person)])];
        field.input.value = "";
        change();
      },
    });
    return field;
  }

  /**
   * @param {"since" | "until"} end
   * @param {string} label
   */
  function dateField(end, label) {
    const input = h("input", {
      class: "field date",
      value: question[end],
      placeholder: `${label} (year or date)`,
    });
    input.ariaLabel = label;
    input.title = "Such as 2020, 2020-05 or 2020-05-17";
    input.onchange = () => {
      question[end] = input.value.trim();
      change();
    };
    return input;
  }
  const fields = { with: personField("with", "With"), without: personField("without", "Without") };

  async function showChips() {
    const conditions = await Promise.all(
      /** @type {const} */ (["with", "without"]).flatMap((side) =>
        question[side].map(async (one) => {
          const name = await get(`people/${Number(one.split(":")[1])}`, {}, signal).then(nameOf, () => one);
          const drop = () => question[side] = question[side].filter((other) => other !== one);
          return {
            text: `${fields[side].input.ariaLabel} ${name}`,
            drop: /** @type {() => unknown} */ (drop),
          };
        })
      ),
    );
    if (like) conditions.push({ text: `Like ${like.name}`, drop: () => like = null });
    const texts = JSON.stringify(conditions.map(({ text }) => text));
    if (texts === chipTexts) return;
    chipTexts = texts;
    fill(
      chips,
      ...conditions.map(({ text, drop }) =>
        chip(text, () => {
          drop();
          chips.closest("main")?.focus({ preventScroll: true });
          change();
        })
      ),
    );
  }

  async function refresh() {
    let fault = "";
    try {
      await Promise.all([showChips(), grid.show({ ...question }, like)]);
    } catch (error) {
      // The question is at fault, so its fields must stay.
      if (!(error instanceof ApiError && error.status >= 400 && error.status < 500)) throw error;
      fault = sentence(error);
    }
    const { entries, next } = grid.list;
    problem.textContent = fault;
    grid.element.hidden = fault !== "";
    exports.hidden = fault !== "" || entries.length === 0;
    summary.textContent = fault ? "\u00a0" : next ? "The newest first" : count(entries.length, "result");
    download.href = albumUrl(grid.list);
  }

  const chooser = h("input", { type: "file", hidden: true });
  chooser.onchange = () => searchBy(chooser.files?.[0]);
  const byPhoto = button("Search by a photo", () => chooser.click(), { icon: "face" });
  byPhoto.title = "You can also drop a photo anywhere on this page";
  setTitle("Photos");
  const element = h(
    "div",
    {},
    h("div", { class: "heading" }, h("div", {}, h("h1", {}, "Photos"), summary), exports),
    h(
      "div",
      { class: "filters", role: "search" },
      ...[
        fields.with.element,
        fields.without.element,
        dateField("since", "From"),
        dateField("until", "Until"),
      ],
      byPhoto,
      chooser,
    ),
    chips,
    problem,
    grid.element,
  );
  return { element, refresh };
}
