// Everyone in the gallery: the named, and then the groups that wait for a name, the largest first.

import { fill, h, notice, tabs } from "../kit/dom.js";
import { number } from "../kit/format.js";
import { VirtualGrid } from "../kit/grid.js";
import { isTaken, shortcutOf } from "../kit/keys.js";
import { columns } from "../kit/layouts.js";
import { refreshViewSoon, setTitle } from "../kit/router.js";
import { giveName, toggleHidden } from "./actions.js";
import { orderCards } from "./card_order.js";
import { indexing } from "./indexing.js";
import { fold, listPeople } from "./names.js";
import { personCard } from "./person_card.js";

/** @typedef {import("./card_order.js").Card} Card */

/** By the address's second part. `kind` is what it lists, and `heading` stands over those with no name. */
const TABS = [
  { id: "", text: "Everyone", kind: "groups", heading: "Who is this?" },
  { id: "unnamed", text: "Unnamed", kind: "groups", heading: "Who is this?" },
  { id: "single", text: "Seen once", kind: "singles", heading: "Seen once, or too unclear to group" },
  { id: "hidden", text: "Hidden", kind: "hidden", heading: "Strangers, and what is not a face" },
];

/** @param {string} tab */
function emptyNotice(tab) {
  if (tab === "hidden") {
    return notice("hide", "No one is hidden", "Strangers whom you hide can be brought back here.");
  }
  if (indexing?.state !== "idle") {
    return notice(
      "face",
      "Looking for faces",
      "People appear here as they are found. You can name them at once.",
    );
  }
  if (tab === "single") return notice("check", "No single faces", "Faces that match no other are kept here.");
  if (tab === "" && indexing.folders.length === 0) {
    return notice("folder", "No people yet", "Start mien with a folder of photos: mien serve GALLERY FOLDER");
  }
  const link = h("a", { class: "button", href: "#/people/single" }, "Faces seen once");
  return tab === "unnamed"
    ? notice("check", "Every group has a name", "Only faces that match no other may be left.", link)
    : notice(
      "people",
      "No groups yet",
      "No one was found in two photos. New photos are picked up by themselves.",
      link,
    );
}

/**
 * @param {import("../kit/router.js").Route} route
 * @returns {import("../kit/router.js").View}
 */
export function peopleView({ id, signal }) {
  const tab = TABS.find((each) => each.id === id) ?? TABS[0];
  /** @type {Card[]} */
  let people = [];
  /** @type {Card[]} */
  let groups = [];
  /** Cards whose correction the list does not show yet: the new name, or null if it goes. @type {Map<number, string | null>} */
  const pending = new Map();
  /** The groups that the user has worked on. @type {Set<number>} */
  const touched = new Set();
  /** The card whose field the user is in. It must outlast any change of the gallery. */
  let entered = 0;

  const isInUse = (/** @type {number} */ key) => key === entered || naming.drafts.has(key);
  /** @type {import("./person_card.js").Naming} */
  const naming = {
    drafts: new Map(),
    nameShown: ({ key, someone, owner }) =>
      pending.get(key) ?? someone.name ??
        (someone.hidden ? "No name" : isInUse(key) ? null : owner?.name ?? null),
    submit(card, choice) {
      naming.drafts.delete(card.key);
      if (choice.name) track(card, choice.name, giveName(card.someone, choice));
      focusField(indexOf(card), choice.name !== "");
      grid.update();
    },
    hide(card) {
      if (document.activeElement instanceof HTMLInputElement) focusField(indexOf(card), true);
      naming.drafts.delete(card.key);
      track(card, null, toggleHidden(card.someone));
      show();
    },
    enter: ({ key }) => touched.add(entered = key),
    leave() {
      if (!document.hasFocus()) return; // The user is in another window, and comes back to this field.
      entered = 0;
      setTimeout(() => grid.update());
    },
  };
  /** @type {VirtualGrid<Card>} */
  const grid = new VirtualGrid({
    label: "People",
    layout: columns({ side: 164, narrowSide: 140, gap: 18, caption: 68 }),
    create: (card, leaving) => personCard(card, naming, leaving),
    signal,
  });
  const summary = h("p", { class: "soft" }, "\u00a0");
  const empty = h("div");
  const filter = h("input", { class: "field", type: "search", placeholder: "Find a person", oninput: show });
  filter.ariaLabel = filter.placeholder;
  filter.hidden = true;

  const indexOf = (/** @type {Card} */ card) => grid.items.findIndex((item) => item.key === card.key);
  const takesName = (/** @type {import("../kit/layouts.js").Item | Card} */ item) =>
    "someone" in item && naming.nameShown(item) === null;

  /**
   * Moves to the next field at once, so that no keystroke is lost.
   * @param {number} after
   * @param {boolean} mustLeave If there is no other field, the focus goes to this card's portrait.
   */
  function focusField(after, mustLeave) {
    const next = grid.items.findIndex((item, index) => index > after && takesName(item));
    if (next >= 0) grid.focus(next, "input");
    else if (mustLeave) grid.focus(after);
  }

  /**
   * @param {Card} card
   * @param {string | null} name
   * @param {Promise<unknown>} correction
   */
  async function track({ key }, name, correction) {
    pending.set(key, name);
    await correction;
    await refreshViewSoon();
    pending.delete(key);
    show();
  }

  function show() {
    const wanted = fold(filter.value.trim());
    const isShown = (/** @type {Card} */ { key, someone, owner }) =>
      pending.get(key) !== null && (!wanted || fold((owner ?? someone).name ?? "").includes(wanted));
    const [named, unnamed] = [people.filter(isShown), groups.filter(isShown)];
    grid.setItems([
      ...(named.length > 0 ? [{ key: "named", heading: "Named" }] : []),
      ...named,
      ...(unnamed.length > 0 ? [{ key: "unnamed", heading: tab.heading }] : []),
      ...unnamed,
    ]);
    if (grid.items.length > 0) fill(empty);
    else {fill(
        empty,
        wanted ? notice("search", "No one has that name", "Try fewer letters.") : emptyNotice(tab.id),
      );}
    hint.hidden = !unnamed.some(takesName);
  }

  const firstFieldOnScreen = () =>
    grid.items.findIndex((item, index) => takesName(item) && grid.isOnScreen(index));
  const isFocusFree = () => document.activeElement?.matches("body, main");

  async function refresh() {
    const isSettled = indexing?.state === "idle";
    const [named, others] = await Promise.all([listPeople("named", signal), listPeople(tab.kind, signal)]);
    const passed = groups.slice(0, groups.findLastIndex((card) => touched.has(card.key)) + 1);
    ({ people, groups } = orderCards(tab.id === "" ? [...named, ...others] : others, named, passed, isInUse));
    const rest = tab.kind === "groups"
      ? `${number(others.length)} to name`
      : `${number(others.length)} ${tab.text}`;
    summary.textContent = `${number(named.length)} named · ${rest.toLowerCase()}`;
    filter.hidden = tab.id !== "" || (named.length === 0 && !filter.value);
    show();
    // The first field gets the focus once the order is final, but not if that would open a phone's keyboard.
    if (isSettled && touched.size === 0 && isFocusFree() && matchMedia("(hover: hover)").matches) {
      grid.focus(firstFieldOnScreen(), "input");
      touched.clear();
      entered = 0;
    }
  }

  // Typing starts the naming from anywhere.
  addEventListener("keydown", (event) => {
    if (isTaken(event) || !/^\p{L}$/u.test(shortcutOf(event))) return;
    const first = firstFieldOnScreen();
    if (first >= 0 && !grid.element.contains(document.activeElement)) grid.focus(first, "input");
    else if (isFocusFree()) filter.focus();
  }, { signal });

  const key = (/** @type {string} */ name) => h("kbd", {}, name);
  const hint = h(
    "p",
    { class: "soft hint for-keyboards", hidden: true },
    ...["Type a name and press ", key("Enter"), " for the next. ", key("Alt H"), " hides a stranger."],
  );
  const links = TABS.map((each) => ({
    text: each.text,
    href: `#/people/${each.id}`,
    isCurrent: each === tab,
  }));
  setTitle("People");
  const element = h(
    "div",
    {},
    h("div", { class: "heading" }, h("div", {}, h("h1", {}, "People"), summary), filter),
    h("div", { class: "toolbar" }, tabs("Which people", links), hint),
    grid.element,
    empty,
  );
  return { element, refresh };
}
