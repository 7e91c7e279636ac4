// A field for a name, which offers the people who are known. Enter takes the text as it is typed unless an
// option was chosen, so that Ann can be named although there is an Anna.

import { buttonRow, openDialog } from "../kit/dialog.js";
import { button, fill, h, holdsFocus } from "../kit/dom.js";
import { number } from "../kit/format.js";
import { coalesced } from "../kit/timing.js";
import { complete, listPeople, personNamed } from "./names.js";
import { Portrait } from "./portrait.js";

/** @typedef {import("./model.js").Someone} Someone */
/** @typedef {{name: string, person?: Someone}} Choice */

const MOST_OPTIONS = 5;
const readNames = coalesced(() => listPeople("named").catch(() => {}));
let fieldCount = 0;

/**
 * @param {object} options
 * @param {string} options.label
 * @param {string} [options.placeholder]
 * @param {(choice: Choice) => unknown} options.onSubmit The name may be empty.
 * @param {boolean} [options.onlyKnown] The best option is chosen from the start.
 * @param {boolean} [options.hasNames] The view keeps the list of names current. Otherwise the focus reads it,
 * @param {boolean} [options.waitsForNames] and Enter may wait for that, so that `person` is never missed.
 */
export function nameField(
  {
    label,
    placeholder = "Add a name",
    onSubmit,
    onlyKnown = false,
    hasNames = false,
    waitsForNames = onlyKnown,
  },
) {
  const id = `names-${++fieldCount}`;
  const list = h("ul", { id, class: "options", role: "listbox", "aria-label": "Known people", hidden: true });
  const input = h("input", {
    class: "field",
    role: "combobox",
    "aria-label": label,
    "aria-controls": id,
    "aria-autocomplete": "list",
    "aria-expanded": "false",
    placeholder,
    autocomplete: "off",
    autocapitalize: "words",
    spellcheck: "false",
    enterkeyhint: "done",
  });
  const element = h("form", { class: "name-field" }, input, list);
  /** @type {Someone[]} */
  let options = [];
  let chosen = -1;
  let closing = new AbortController();
  /** @type {Promise<unknown> | null} */
  let reading = null;

  /** @param {number} index */
  function choose(index) {
    chosen = index < options.length ? index : -1;
    [...list.children].forEach((option, own) => option.ariaSelected = `${own === chosen}`);
    if (chosen < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `${id}-${chosen}`);
  }

  /** @param {Someone[]} people */
  function offer(people) {
    closing.abort();
    closing = new AbortController();
    options = people;
    fill(
      list,
      ...people.map((person, index) => {
        const element = optionFor(person, closing.signal);
        element.id = `${id}-${index}`;
        element.onclick = () => submit("", person);
        return element;
      }),
    );
    list.hidden = people.length === 0;
    input.ariaExpanded = `${!list.hidden}`;
    choose(onlyKnown ? 0 : -1);
  }

  function offerMatches() {
    const text = input.value.trim();
    offer(text && holdsFocus(element) ? complete(text, MOST_OPTIONS) : []);
  }

  /**
   * @param {string} text
   * @param {Someone} [picked]
   */
  function submit(text, picked) {
    const person = picked ?? (onlyKnown && text ? complete(text, 1)[0] : personNamed(text));
    offer([]);
    onSubmit({ name: picked?.name ?? text, person });
  }

  element.onsubmit = async (event) => {
    event.preventDefault();
    const [text, picked] = [input.value.trim(), options[chosen]];
    if (waitsForNames && reading) await reading;
    submit(text, picked);
  };
  list.onmousedown = (event) => event.preventDefault(); // The field keeps the focus.
  input.oninput = offerMatches;
  input.onblur = () => offer([]);
  input.onfocus = async () => {
    if (hasNames) return;
    await (reading = readNames());
    reading = null;
    if (input.value !== input.defaultValue) offerMatches();
  };
  input.onkeydown = (event) => {
    if (options.length === 0 || event.isComposing) return;
    if (event.key === "ArrowDown") choose(chosen + 1);
    else if (event.key === "ArrowUp") choose(chosen < 0 ? options.length - 1 : chosen - 1);
    else if (event.key === "Escape") offer([]);
    else return;
    event.preventDefault();
  };
  return { element, input };
}

/**
 * @param {Someone} person
 * @param {AbortSignal} signal
 */
function optionFor(person, signal) {
  const portrait = new Portrait("tiny", signal);
  portrait.showSomeone(person);
  const name = h("span", {}, person.name);
  return h(
    "li",
    { role: "option" },
    portrait.element,
    name,
    h("small", { class: "soft" }, number(person.faces)),
  );
}

/**
 * @param {{title: string, advice: string, action: string, name?: string}} texts `name` is there at first.
 * @returns {Promise<Choice | null>} Null if it is cancelled.
 */
export async function askForName({ title, advice, action, name = "" }) {
  /** @type {Choice | null} */
  let result = null;
  const field = nameField({
    label: "Name",
    placeholder: "Name",
    waitsForNames: true,
    onSubmit: (choice) => {
      if (!choice.name) return field.input.focus();
      result = choice;
      dialog.close();
    },
  });
  field.input.defaultValue = name;
  const { dialog, closed } = openDialog(
    title,
    h("p", {}, advice),
    field.element,
    buttonRow(
      button("Cancel", () => dialog.close()),
      button(action, () => field.element.requestSubmit(), { kind: "primary" }),
    ),
  );
  // If a button took the focus, the options would close and it would move from under the pointer.
  dialog.onmousedown = (event) => event.target === field.input || event.preventDefault();
  field.input.select();
  await closed;
  return result;
}
