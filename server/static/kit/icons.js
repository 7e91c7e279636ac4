// Line icons on a grid of 24 by 24.

/** @type {Record<string, string>} */
const PATHS = {
  back: "M19 12H5m6-6-6 6 6 6",
  box: "M4 8V4h4m8 0h4v4m0 8v4h-4m-8 0H4v-4m8-7v6m-3-3h6",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "m6 6 12 12M18 6 6 18",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 19.5h14",
  face: "M4 8V6a2 2 0 0 1 2-2h2m8 0h2a2 2 0 0 1 2 2v2m0 8v2a2 2 0 0 1-2 2h-2m-8 0H6a2 2 0 0 1-2-2v-2" +
    "M9.5 9.5v1m5-1v1M9 14.5q3 2.5 6 0",
  folder: "M3.5 7a2 2 0 0 1 2-2H9l2.5 2.5h7a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2h-13a2 2 0 0 1-2-2z",
  hide: "M3 9.5q9 10 18 0M12 14.5V18m-5.2-5.2L5 15.8m12.2-3L19 15.8",
  keyboard: "M3 8a2 2 0 0 1 2-2h14a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2zm4 2h.2m3.1 0h.2m3 0h.2" +
    "m3.1 0h.2M8 14.5h8",
  minus: "M6 12h12",
  more: "M5 11.5v1m7-1v1m7-1v1",
  next: "m9 5 7 7-7 7",
  pause: "M8.5 5.5v13m7-13v13",
  people: "M9 11a3.25 3.25 0 1 0 0-6.5A3.25 3.25 0 0 0 9 11m-6 8.5c0-7 12-7 12 0" +
    "M15.5 4.7a3.25 3.25 0 0 1 0 6.1m2.2 3.9q3.3 1.2 3.3 4.8",
  photo: "M4 6a2 2 0 0 1 2-2h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2zm0 10 5-5 9 9M15.5 8.2v.6",
  play: "M8 5.5v13l11-6.5z",
  plus: "M6 12h12m-6-6v12",
  previous: "m15 5-7 7 7 7",
  question: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18M9.5 9.7c0-3.3 5-3.3 5 0 0 1.7-2.5 1.8-2.5 3.6m0 3.2v.2",
  search: "M10.5 17a6.5 6.5 0 1 0 0-13 6.5 6.5 0 0 0 0 13m4.8-1.7L20 20",
  show: "M3 12q9-12 18 0-9 12-18 0m9 2.3a2.3 2.3 0 1 0 0-4.6 2.3 2.3 0 0 0 0 4.6",
  tag: "M4 4h7.5l8.5 8.5-7.5 7.5L4 11.5zm4.3 4v.6",
  trash: "M4.5 7h15M9.5 7V4.5h5V7m-8 0 .8 12.5h9.4L17.5 7",
  undo: "M8.5 5 4 9.5 8.5 14M4 9.5h11a5 5 0 0 1 0 10h-4",
  warning: "M12 4 3 19.5h18zm0 6v4m0 2.6v.2",
};

/** @param {string} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
