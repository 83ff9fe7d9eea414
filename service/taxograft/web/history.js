// The change log, with undo, and the export.

import { get, post, send } from "./api.js";
import { $, fill, h, joined, number, text } from "./dom.js";
import { exclusively, say } from "./notices.js";

let oldest = null;
let revision = null;

export async function show() {
  const page = await get("taxonomy/history");
  revision = page.revision;
  fill($("changes"));
  append(page.changes);
}

export const follow = (taxonomy) => taxonomy.revision !== revision && show();

function append(changes) {
  $("changes").append(...changes.map(row));
  oldest = changes.at(-1).revision;
  $("older").hidden = oldest === 1;
}

function row(change) {
  const undo = exclusively($("changes"), async () => {
    const made = await post("taxonomy/undo", { revision: change.revision });
    say(`Undid revision ${change.revision} as revision ${made.revision}.`);
    dispatchEvent(new Event("committed"));
    await show();
  });
  const more = change.edit_count - change.edits.length;
  const time = new Date(change.time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const edits = h("ul");
  const ontoggle = async ({ newState }) => {
    if (newState !== "open") return;
    const names = await parentNames(change.edits);
    fill(
      edits,
      change.edits.map((one) => edit(one, names)),
      more > 0 && h("li.quiet", {}, `and ${number(more)} more`),
    );
  };
  return h(
    "li",
    {},
    h("span.quiet", {}, number(change.revision)),
    h("details", { ontoggle }, h("summary", {}, text(change.summary)), edits),
    h("time.quiet", { datetime: change.time }, time),
    change.revision > 1 && h("button", { onclick: undo, "aria-label": `Undo revision ${change.revision}` }, "Undo"),
  );
}

/** By id. The log holds only the ids of parents, so one that is gone since stays an id. */
async function parentNames(edits) {
  const ids = new Set(edits.flatMap(({ before, after }) => [...(before?.parents ?? []), ...(after?.parents ?? [])]));
  const named = async (id) => [
    id,
    await get("taxonomy/concepts", { id }).then(
      ({ name }) => name,
      () => id,
    ),
  ];
  return new Map(await Promise.all(ids.values().map(named)));
}

function edit({ before, after }, names) {
  const { concept, id } = after ?? before;
  const parents = (entry) =>
    entry.parents.length
      ? joined(
          entry.parents.map((id) => text(names.get(id))),
          ", ",
        )
      : "the top";
  const differs = (part) => JSON.stringify(part(before)) !== JSON.stringify(part(after));
  const changes = () => [
    differs((entry) => entry.concept.name) && ["renamed from ", text(before.concept.name)],
    differs(({ concept }) => [concept.definition, concept.synonyms]) && "reworded",
    differs((entry) => entry.parents) && ["moved from ", parents(before), " to ", parents(after)],
  ];
  const what = !after
    ? "removed"
    : !before
      ? ["added under ", parents(after)]
      : joined(changes().filter(Boolean), "; ");
  return h("li", {}, h("b", {}, text(concept.name)), " ", h("code", {}, id), " ", what);
}

$("older").onclick = exclusively($("older"), async () =>
  append((await get("taxonomy/history", { before: oldest })).changes),
);

$("export").onsubmit = exclusively($("export"), async () => {
  // Fetched, not linked to, since a link cannot carry the key.
  const response = await send("taxonomy/export", { format: $("export").elements.format.value });
  const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download }).click();
  URL.revokeObjectURL(href);
  say("Downloaded ", text(download), ".");
});
