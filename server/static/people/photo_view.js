// One photo with its faces, or one video with its scenes. #/face/N shows the one that holds that face.

import { ApiError, apiUrl, get } from "../kit/api.js";
import { drawBox, placeBox } from "../kit/boxes.js";
import { arrange, button, fill, h, holdsFocus, iconButton } from "../kit/dom.js";
import { date, fileName } from "../kit/format.js";
import { icon } from "../kit/icons.js";
import { onKeys } from "../kit/keys.js";
import { loadPicture } from "../kit/pictures.js";
import { goBack, redirect, setTitle } from "../kit/router.js";
import { destination } from "./actions.js";
import { faceRow } from "./face_row.js";
import { correct } from "./history.js";
import { askForName } from "./name_field.js";
import { PhotoList } from "./photo_list.js";
import { createPlayer } from "./player.js";

/** @typedef {import("./model.js").Photo} Photo */
/** @typedef {import("./model.js").Face} Face */

/**
 * The arrows that step through the list from which the photo was opened.
 * @param {number} photo
 * @param {AbortSignal} signal
 */
function arrowsAround(photo, signal) {
  const list = PhotoList.latest;
  const place = list?.entries.findIndex((entry) => entry.key === photo) ?? -1;
  if (!list || place < 0) return [];
  if (place + 2 >= list.entries.length) list.extend().catch(() => {}); // The arrows then end here.
  const ways = [["previous", "Previous photo", "ArrowLeft"], ["next", "Next photo", "ArrowRight"]];
  return ways.flatMap(([name, label, key], way) => {
    const entry = list.entries[place + (way === 0 ? -1 : 1)];
    if (!entry) return [];
    const go = () => redirect(`#/photo/${entry.key}`);
    onKeys({ [key]: go }, signal);
    return h("div", { class: `arrow ${name}` }, iconButton(name, label, go));
  });
}

/**
 * @param {import("../kit/router.js").Route} route
 * @returns {import("../kit/router.js").View}
 */
export function photoView({ name: routeName, id, signal }) {
  const chosenFace = routeName === "face" ? Number(id) : 0;
  /** @type {Photo | undefined} */
  let photo;
  /** @type {ReturnType<typeof createPlayer> | undefined} */
  let player;
  /** @type {ReturnType<typeof drawBox> | null} */
  let drawing = null;
  /** @type {Map<number, {state: string, box: HTMLElement} & ReturnType<typeof faceRow>>} */
  let shown = new Map();

  /** True if the face that was asked for is a hidden one. */
  let withHidden = false;

  const boxes = h("div");
  const picture = h("div", { class: "picture" }, boxes);
  const note = h("p", { class: "stage-note", role: "status" });
  const stage = h("div", { class: "stage" });
  const title = h("h1", { tabindex: -1 }, "\u00a0");
  const path = h("p", { class: "soft path" });
  const rows = h("ul", { "aria-label": "Faces" });
  const none = h("p", { class: "soft", hidden: true }, "No face was found here.");
  const download = h("a", { class: "icon-button", download: true, title: "Download" }, icon("download"));
  const add = button("Add a missed face", addFace, { icon: "face", key: "A" });
  add.hidden = true;

  async function addFace() {
    if (drawing || !photo || photo.video) return drawing?.cancel();
    const label = add.children[1];
    const usualTexts = [label.textContent, note.textContent];
    [label.textContent, note.textContent] = ["Cancel", "Drag a box around the face."];
    const box = await (drawing = drawBox(picture, photo)).drawn;
    [label.textContent, note.textContent] = usualTexts;
    drawing = null;
    add.focus({ preventScroll: true });
    const advice = "Choose a person, or type a new name.";
    const choice = box && await askForName({ title: "Who is this?", advice, action: "Add" });
    const who = choice && destination(choice);
    if (who) await correct(`Added a face of ${choice.name}`, [["add", { photo: photo.photo, box, who }]]);
  }

  /** @param {Photo} photo */
  function showFile(photo) {
    setTitle(fileName(photo.file));
    title.textContent = date(photo.taken, "day");
    path.textContent = photo.file;
    download.href = apiUrl(`photos/${photo.photo}/file`);
    add.hidden = photo.video;
    const arrows = chosenFace ? [] : arrowsAround(photo.photo, signal);
    if (photo.video) {
      player = createPlayer(photo, signal);
      const scene = photo.faces.find((face) => face.id === chosenFace);
      fill(stage, player.element, ...arrows);
      if (scene) player.play(scene);
      return;
    }
    stage.style.setProperty("--aspect", `${photo.width / photo.height}`);
    fill(stage, picture, note, ...arrows);
    const size = stage.clientWidth * devicePixelRatio > 1600 ? 2560 : 1600;
    loadPicture(apiUrl(`photos/${photo.photo}/preview`, { size }), "quick", signal).then((image) => {
      if (!image) return note.textContent = "The file cannot be read. Check that its drive is connected.";
      image.alt = fileName(photo.file);
      picture.prepend(image);
    });
  }

  /**
   * @param {Face} face
   * @param {Photo} photo
   */
  function createFace(face, photo) {
    const focusNext = () => {
      const later = [...shown.values()].slice([...shown.keys()].indexOf(face.id) + 1);
      (later.find((each) => each.input)?.input ?? title).focus();
    };
    const row = faceRow(face, photo.video ? () => player?.play(face) : null, focusNext, signal);
    // The list offers the same to a keyboard or a screen reader.
    const box = h(
      "div",
      { class: "box", "aria-hidden": "true" },
      h("span", { class: "label one-line" }, face.name ?? "?"),
    );
    placeBox(box, face.box, photo);
    box.onclick = () => (row.input ?? row.element.querySelector("summary"))?.focus();
    const mark = (/** @type {boolean} */ isMarked) => () => {
      for (const element of [box, row.element]) element.classList.toggle("marked", isMarked);
    };
    for (const element of [box, row.element]) {
      for (const name of ["pointerenter", "focusin"]) element.addEventListener(name, mark(true));
      for (const name of ["pointerleave", "focusout"]) element.addEventListener(name, mark(false));
    }
    mark(face.id === chosenFace)();
    return { ...row, box };
  }

  /** A row lasts while its face is the same, and while a name is being typed into it. @param {Photo} photo */
  function showFaces(photo) {
    const faces = photo.video ? photo.faces : photo.faces.toSorted((a, b) => a.box[0] - b.box[0]);
    const hadFocus = holdsFocus(rows);
    shown = new Map(faces.map((face) => {
      const state = JSON.stringify([face.name, face.person, face.group]);
      const old = shown.get(face.id);
      return [
        face.id,
        old && (old.state === state || old.input?.value) ? old : { state, ...createFace(face, photo) },
      ];
    }));
    arrange(rows, [...shown.values()].map((each) => each.element));
    arrange(boxes, [...shown.values()].map((each) => each.box));
    if (hadFocus && !holdsFocus(rows)) title.focus({ preventScroll: true });
    none.hidden = faces.length > 0;
  }

  async function refresh() {
    const number = photo?.photo ?? (chosenFace ? (await get(`faces/${id}`, {}, signal)).photo : id);
    if (number === null) {
      throw new ApiError(404, "this face was enrolled, and its photo is not in the gallery");
    }
    const read = () => get(`photos/${number}`, { with_hidden: withHidden }, signal);
    /** @type {Photo} */
    let latest = await read();
    if (!photo) {
      withHidden = chosenFace !== 0 && !latest.faces.some((face) => face.id === chosenFace);
      if (withHidden) latest = await read();
      showFile(latest);
    }
    showFaces(photo = latest);
  }

  onKeys({ a: addFace, Escape: () => drawing ? drawing.cancel() : goBack() }, signal);
  const side = h(
    "div",
    { class: "details" },
    h("header", {}, iconButton("back", "Back", goBack), title, download),
    ...[rows, none, add, path],
  );
  return { element: h("div", { class: "viewer" }, stage, side), refresh };
}
