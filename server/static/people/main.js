// The frame around every view, and which view an address shows.

import { button, fill, h } from "../kit/dom.js";
import { followEvents } from "../kit/events.js";
import { icon } from "../kit/icons.js";
import { onKeys } from "../kit/keys.js";
import { useKeyInAddress } from "../kit/login.js";
import { noteChange, startRouter } from "../kit/router.js";
import { undo } from "./history.js";
import { failuresButton, foldersButton, indexing, progressStrip, showIndexing } from "./indexing.js";
import { tray } from "./likely_faces.js";
import { peopleView } from "./people_view.js";
import { personView } from "./person_view.js";
import { photoView } from "./photo_view.js";
import { reviewView } from "./review_view.js";
import { searchByDroppedPhotos, searchView } from "./search_view.js";

const links = {
  people: h("a", { href: "#/people" }, icon("people"), "People"),
  review: h("a", { href: "#/review" }, icon("question"), "Review"),
  photos: h("a", { href: "#/photos" }, icon("search"), "Photos"),
};
const VIEWS = new Map([
  ["person", { create: personView, link: links.people }],
  ["review", { create: reviewView, link: links.review }],
  ["photos", { create: searchView, link: links.photos }],
  ["photo", { create: photoView, link: links.photos }],
  ["face", { create: photoView, link: links.photos }],
]);

const main = h("main", { tabindex: -1 });
const offline = h(
  "p",
  { class: "strip offline", role: "alert", hidden: true },
  "mien is not answering. Start it again, and this page will carry on.",
);
fill(
  document.body,
  h(
    "header",
    { class: "top" },
    h("a", { class: "brand", href: "#/people" }, h("img", { src: "/kit/logo.svg", alt: "" }), "mien"),
    h("nav", { class: "sections", "aria-label": "Sections" }, ...Object.values(links)),
    h(
      "div",
      { class: "tools" },
      failuresButton,
      button("Undo", undo, { icon: "undo", kind: "quiet" }),
      foldersButton,
    ),
  ),
  offline,
  progressStrip,
  // Before the view, so that the Tab key reaches them without passing thousands of tiles.
  h("aside", { class: "dock", "aria-label": "Messages" }, h("div", { id: "toasts", role: "status" }), tray),
  main,
);

onKeys({ "Ctrl+z": undo });
searchByDroppedPhotos();
await useKeyInAddress();
// The first view waits a little for the first events, since it would have to be read again after them.
await new Promise((resolve) => {
  setTimeout(resolve, 300);
  followEvents({
    gallery: noteChange,
    indexing: (status) => {
      if (status.state !== indexing?.state) noteChange();
      showIndexing(status);
      resolve(null);
    },
  }, (isConnected) => offline.hidden = isConnected);
});
startRouter(main, (route) => {
  const { create, link } = VIEWS.get(route.name) ?? { create: peopleView, link: links.people };
  for (const each of Object.values(links)) each.ariaCurrent = each === link ? "page" : null;
  return create(route);
});
