// Builds elements. A string always becomes a text node, so no name or path is ever read as markup.

import { icon } from "./icons.js";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * A function among the attributes, such as `onclick`, becomes a listener. False and null are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, `${value}`);
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * Makes these the element's children. The one that holds the focus is never moved, since it would lose it.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next || holdsFocus(child)) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** @param {Element} element */
export function holdsFocus(element) {
  return element.contains(document.activeElement);
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {{icon?: string, kind?: string, key?: string}} look `kind` is a class, and `key` the shortcut to show.
 */
export function button(label, onclick, { icon: name, kind = "", key } = {}) {
  return h(
    "button",
    { type: "button", class: `button ${kind}`, onclick: () => onclick() },
    name && icon(name),
    h("span", {}, label),
    key && h("kbd", { "aria-hidden": "true" }, key),
  );
}

/**
 * @param {string} name
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  const element = h("button", { type: "button", class: "icon-button", onclick: () => onclick() }, icon(name));
  element.title = element.ariaLabel = label;
  return element;
}

/**
 * What stands in for content that is absent or has failed.
 * @param {string} name Of an icon.
 * @param {string} title
 * @param {string} advice
 * @param {Child} [action]
 */
export function notice(name, title, advice, action) {
  return h("div", { class: "notice" }, icon(name), h("h2", {}, title), h("p", {}, advice), action);
}

/**
 * @param {string} label
 * @param {{text: string, href: string, isCurrent: boolean}[]} links
 */
export function tabs(label, links) {
  return h(
    "nav",
    { class: "tabs", "aria-label": label },
    ...links.map(({ text, href, isCurrent }, index) =>
      h("a", { href, id: `tab-${index}`, "aria-current": isCurrent && "page" }, text)
    ),
  );
}
