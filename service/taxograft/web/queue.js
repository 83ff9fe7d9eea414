// The queue as the server last gave it, sorted into piles, and the list that shows one of them.

import { $, activate, fill, h, number, path, text } from "./dom.js";

export const PILES = { new: "New", duplicate: "Duplicate", rejected: "Rejected", committed: "Done" };

export const queue = { items: [], pile: "new", isDemo: false };

export const pileOf = (item) => (item.state === "skipped" ? "new" : item.state);

export function pileBeside(by) {
  const piles = Object.keys(PILES);
  return piles.at((piles.indexOf(queue.pile) + by) % piles.length);
}

export const find = (id) => queue.items.find((item) => item.id === id);

/** How a write names an item. */
export const seen = ({ id, version }) => ({ id, version });

export function listed(pile = queue.pile) {
  const items = queue.items.filter((item) => pileOf(item) === pile);
  return items.toSorted((a, b) => (a.state === "skipped") - (b.state === "skipped"));
}

export function reason({ state, decision, screening, after, path: place }) {
  if (state === "committed") return place.length ? path(place) : "At the top level";
  if (state === "skipped") return "Skipped";
  if (decision === "rejected") return "Rejected by a curator";
  if (state === "new") return after ? ["After ", text(after)] : decision === "rescued" && "Rescued";
  const why = screening.reason[0].toUpperCase() + screening.reason.slice(1);
  return screening.existing ? [`${why}: `, text(screening.existing.name)] : why;
}

// By item, with what each was drawn from: a decision then redraws one row of a long queue, not all.
let rows = new Map();

export function drawQueue(currentId, { onPile, onItem }) {
  if (!$("piles").children.length) {
    const tab = ([pile, name]) => h("button", { onclick: () => onPile(pile) }, h("b"), " ", name);
    fill($("piles"), Object.entries(PILES).map(tab));
  }
  Object.keys(PILES).forEach((pile, at) => {
    const button = $("piles").children[at];
    button.ariaPressed = pile === queue.pile;
    button.firstChild.textContent = number(listed(pile).length);
  });
  const drawn = (item) => {
    const source = JSON.stringify(item);
    if (rows.get(item.id)?.source === source) return rows.get(item.id);
    const attributes = { role: "option", "aria-selected": false, onclick: () => onItem(item.id) };
    const why = reason(item);
    return { source, element: h("li", attributes, text(item.name), why && [" ", h("small", {}, why)]) };
  };
  rows = new Map(listed().map((item) => [item.id, drawn(item)]));
  const list = $("items");
  const elements = new Set(rows.values().map((row) => row.element));
  for (const old of [...list.children]) if (!elements.has(old)) old.remove();
  let next = list.firstChild;
  for (const element of elements) {
    if (element === next) next = next.nextSibling;
    else list.insertBefore(element, next);
  }
  const current = rows.get(currentId)?.element ?? null;
  if (list.ariaActiveDescendantElement !== current) activate(list, list, current);
  $("clear").hidden = !rows.size;
  $("clear").textContent = `Clear these ${number(rows.size)} from the queue`;
}
