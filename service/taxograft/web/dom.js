// Building elements. A string only ever becomes a text node, so no name can be read as markup.

export const $ = (id) => document.getElementById(id);

/** `h("li.item", {role: "option", onclick}, ...children)`. What is false or null is left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

// Han characters are drawn and spoken differently in each of these languages.
const SCRIPTS = { ja: /[\p{sc=Hiragana}\p{sc=Katakana}]/u, ko: /\p{sc=Hangul}/u, zh: /\p{sc=Han}/u };

/** A user's text, whose direction does not spill into the words around it. */
export const text = (words) => h("bdi", { lang: Object.keys(SCRIPTS).find((key) => SCRIPTS[key].test(words)) }, words);

export const joined = (parts, separator) => parts.flatMap((part, at) => (at ? [separator, part] : [part]));

export const path = (names) => joined(names.map(text), " › ");

export const key = (label) => h("kbd", { "aria-hidden": true }, label);

export const percent = (probability) =>
  probability < 0.01 ? "<1%" : `${Math.min(99, Math.round(100 * probability))}%`;

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Marks one option of a list box, tree or combo box, while the focus stays on `owner`. */
export function activate(owner, list, option) {
  list.querySelector('[aria-selected="true"]')?.setAttribute("aria-selected", false);
  option?.setAttribute("aria-selected", true);
  option?.scrollIntoView({ block: "nearest" });
  owner.ariaActiveDescendantElement = option ?? null;
}
