// Browsing: the tree or the matches of a search, and one concept in full.

import { get } from "./api.js";
import { $, fill, h, joined, number, path, text } from "./dom.js";
import { finder } from "./finder.js";
import { reporting } from "./notices.js";
import { Tree } from "./tree.js";

const RELATIVES_SHOWN = 200;

let wanted = null;
let revision = null;

const openConcept = reporting(async ({ id }) => {
  wanted = id;
  const concept = await get("taxonomy/concepts", { id });
  if (wanted !== id) return;
  const hadFocus = $("concept").contains(document.activeElement);
  fill(
    $("concept"),
    h("p.quiet", {}, concept.path.length ? path(concept.path) : "Top level"),
    h("h2", { tabindex: -1 }, text(concept.name)),
    concept.definition && h("p.definition", {}, text(concept.definition)),
    h("p.quiet", {}, h("code", {}, concept.id)),
    concept.synonyms.length > 0 && [h("h3", {}, "Synonyms"), h("p", {}, joined(concept.synonyms.map(text), " · "))],
    relatives("Parents", concept.parents),
    relatives(
      "Children",
      concept.children.toSorted((a, b) => a.name.localeCompare(b.name)),
    ),
  );
  if (hadFocus) $("concept").querySelector("h2").focus();
});

function relatives(title, refs) {
  const link = (ref) => h("li", {}, h("button", { onclick: () => openConcept(ref) }, text(ref.name)));
  const more = refs.length > RELATIVES_SHOWN && h("li.quiet", {}, `and ${number(refs.length - RELATIVES_SHOWN)} more`);
  return refs.length > 0 && [h("h3", {}, title), h("ul.chips", {}, refs.slice(0, RELATIVES_SHOWN).map(link), more)];
}

const tree = new Tree($("tree"), openConcept);

export async function show(taxonomy) {
  if (taxonomy.revision === revision) return;
  fill($("browse-search"), finder("Search by name, synonym or id", openConcept));
  await tree.reset();
  revision = taxonomy.revision;
}

export const commands = { search: () => $("browse-search").querySelector("input").focus() };
