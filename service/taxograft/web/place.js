// The picked position, drawn among its ancestors, siblings and children, with the evidence for it.

import { get } from "./api.js";
import { $, fill, h, joined, key, number, percent, text } from "./dom.js";
import { KEYS } from "./keys.js";

const SIBLINGS_SHOWN = 8;
const MOST_ROOTS = 1000;

let turn = 0;

export async function drawPlace(item, choice, onChange) {
  const mine = ++turn;
  const places = choice?.places ?? [];
  // Until the new drawing is ready, the old one must not be clicked.
  $("place").inert = true;
  try {
    const families = await Promise.all(places.map(({ parent }) => familyOf(parent)));
    const repeated = choice ? choice.existing : item?.state === "duplicate" && item.screening.existing;
    const existing = repeated && (await get("taxonomy/concepts", { id: repeated.id }));
    if (mine !== turn) return;
    const drawn = places.map((position, at) => family(item, choice, position, families[at], onChange));
    fill($("place"), drawn, existing && namesake(existing));
  } catch (error) {
    if (mine === turn) fill($("place"), h("p.notice", {}, error.message));
  } finally {
    if (mine === turn) $("place").inert = false;
  }
}

async function familyOf(parent) {
  if (parent) return get("taxonomy/concepts", { id: parent.id });
  return { children: (await get("taxonomy/children", { limit: MOST_ROOTS })).concepts };
}

export const focusSiblings = () => $("place").querySelector("input[type=checkbox]")?.focus();

function outline(names, branch) {
  const nest = (inner, name, at) =>
    h("ul", {}, h("li", {}, h(at === names.length - 1 ? "b" : "span.quiet", {}, text(name)), inner));
  return h("div.outline", {}, names.reduceRight(nest, branch));
}

/** Enough to tell a duplicate from another sense of the word. */
function namesake({ name, path, definition, synonyms }) {
  return h(
    "div.family",
    {},
    h("h3", {}, "Already in the taxonomy"),
    outline([...path, name], null),
    definition && h("p", {}, text(definition)),
    synonyms.length > 0 && h("p.quiet", {}, "Also called ", joined(synonyms.map(text), ", ")),
  );
}

function family(item, choice, position, { definition, children }, onChange) {
  const likeness = new Map(position.reasons.map(({ concept, strength }) => [concept.id, strength]));
  // A position may adopt a grandchild, which is then not among the parent's children.
  const deeper = [...choice.adopted.values()].filter(({ id, from }) => {
    return from?.id === position.parent?.id && !children.some((child) => child.id === id);
  });
  const weight = ({ id }) => likeness.get(id) ?? 0;
  const relatives = [...deeper, ...children].toSorted((a, b) => weight(b) - weight(a) || a.name.localeCompare(b.name));
  const branch = h("ul", { onkeydown: moveAmongTicks });
  let filter = "";

  function relative(child) {
    const isAdopted = choice.adopted.has(child.id);
    const onchange = () => {
      choice.toggleChild(child, position.parent);
      onChange();
      for (const drawn of $("place").querySelectorAll(".family")) drawn.dispatchEvent(new Event("redraw"));
      [...branch.querySelectorAll("input")].find((tick) => tick.value === child.id)?.focus();
    };
    const tick = h("input", {
      type: "checkbox",
      value: child.id,
      checked: isAdopted,
      "aria-label": `Adopt ${child.name}`,
      onchange,
    });
    return h("li", {}, h("label", {}, tick, text(child.name)));
  }

  function drawBranch() {
    const siblings = relatives.filter(({ id, name }) => !choice.adopted.has(id) && name.toLowerCase().includes(filter));
    const adopted = choice.adopted.size > 0 && h("ul", {}, [...choice.adopted.values()].map(relative));
    const hidden = siblings.length - SIBLINGS_SHOWN;
    fill(
      branch,
      h("li", {}, h("span.new", {}, text(item.name), " ", h("small", {}, "new")), adopted),
      siblings.slice(0, SIBLINGS_SHOWN).map(relative),
      hidden > 0 && h("li.quiet", {}, `and ${number(hidden)} more`),
    );
  }

  drawBranch();
  const oninput = ({ target }) => {
    filter = target.value.trim().toLowerCase();
    drawBranch();
  };
  return h(
    "div.family",
    { onredraw: drawBranch },
    h("h3", {}, position === choice.places[0] ? "In its place" : "And also"),
    outline(position.path, branch),
    relatives.length > SIBLINGS_SHOWN &&
      h("input", { type: "search", placeholder: "Filter the siblings", "aria-label": "Filter the siblings", oninput }),
    relatives.length > 0 && h("p.hint", {}, "Tick a sibling to adopt it as a child ", key(KEYS.adopt.label)),
    h("h3", {}, "Evidence"),
    evidence(position, definition),
  );
}

function evidence({ parent, reasons, probability }, definition) {
  const { sibling = [], name = [], definition: defined = [] } = Object.groupBy(reasons, (reason) => reason.kind);
  const named = ({ concept }) => h("b", {}, text(concept.name));
  const alike = (reason) => [named(reason), ` (${percent(reason.strength)} alike)`];
  const lines = [
    ...name.map((reason) => ["Its name contains ", named(reason), "."]),
    ...defined.map((reason) => ["Its definition mentions ", named(reason), "."]),
    sibling.length > 0 && ["It resembles ", joined(sibling.map(alike), ", "), "."],
    !reasons.length &&
      (probability === null ? "You chose this place." : "No mention of the parent, and no close sibling."),
    definition && [text(parent.name), " is defined as: ", text(definition)],
  ];
  return h(
    "ul.evidence",
    {},
    lines.filter(Boolean).map((line) => h("li", {}, line)),
  );
}

function moveAmongTicks(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") $("name").focus();
  if (!step) return;
  event.preventDefault();
  const ticks = [...$("place").querySelectorAll("input[type=checkbox]")];
  ticks[ticks.indexOf(event.target) + step]?.focus();
}
