// Reviewing: which candidate is on show, and what each key does to it.

import { askToAccept } from "./accept.js";
import { get, post } from "./api.js";
import { described, drawActions, drawCandidate, drawPositions } from "./candidate.js";
import { Choice } from "./choice.js";
import { $, count, fill, path, text } from "./dom.js";
import { finder } from "./finder.js";
import { askForCandidates, offerExample, receiveCandidates } from "./intake.js";
import { dismiss, exclusively, say, sayAloud } from "./notices.js";
import { drawPlace, focusSiblings } from "./place.js";
import { drawQueue, find, listed, PILES, pileBeside, pileOf, queue, seen } from "./queue.js";
import { lastStep, pushStep, undoStep } from "./steps.js";

// The candidate as the curator sees it. Polling never swaps it, so a key always means what is on the screen.
let item = null;
let choice = null;
let turn = 0;

const AVAILABLE = {
  new: ["commit", "skip", "reject", "edit", "search"],
  duplicate: ["rescue"],
  rejected: ["rescue"],
  committed: [],
};

export async function show(taxonomy) {
  queue.isDemo = taxonomy?.demo ?? queue.isDemo;
  await reload();
  // A look at another section does not cost the picks made so far.
  const isCurrent = choice && choice.revision === taxonomy?.revision && find(item.id)?.version === item.version;
  await (isCurrent ? draw(item, choice) : open(find(item?.id)));
}

export async function follow() {
  const mine = turn;
  const { items } = await get("review");
  if (mine !== turn || $("review").ariaBusy === "true") return;
  queue.items = items;
  const isLacking = item ? pileOf(item) === "new" && !choice : listed().length > 0;
  if (!isLacking) return drawList();
  await open(find(item?.id));
  dismiss();
}

async function reload() {
  queue.items = (await get("review")).items;
}

/** Shows that candidate in its pile, or else the first of the pile on show. */
async function open(wanted) {
  const mine = ++turn;
  const next = wanted ?? listed()[0] ?? null;
  let ranked = null;
  try {
    if (next && pileOf(next) === "new") ranked = await Choice.ranked(next);
  } finally {
    if (mine === turn) await draw(next, ranked);
  }
}

async function draw(next, ranked) {
  const keepsFocus = document.activeElement === $("items") || document.querySelector("dialog[open]");
  [item, choice] = [next, ranked];
  if (item) queue.pile = pileOf(item);
  drawList();
  drawCandidate(item, choice, commands);
  drawActions([...(item ? AVAILABLE[pileOf(item)] : []), lastStep() && "undo"], commands);
  if (choice) drawPositions(choice, commands);
  // The heading takes the focus: a screen reader then reads it, and Enter cannot press the last button again.
  if (!keepsFocus) $("name").focus({ preventScroll: true });
  $("sheet").scrollTop = 0;
  await redrawPlace();
}

const redrawPlace = () => drawPlace(item, choice, () => sayAloud(described(choice)));

function drawList() {
  drawQueue(item?.id, { onPile: (pile) => act(() => openPile(pile))(), onItem: (id) => act(() => open(find(id)))() });
}

function openPile(pile) {
  queue.pile = pile;
  sayAloud(`${PILES[pile]}: ${count(listed().length, "candidate")}.`);
  return open();
}

/** One thing at a time. A conflict brings the page up to date, and is then shown. */
function act(work) {
  return exclusively($("review"), async () => {
    try {
      await work();
    } catch (error) {
      if (error.status === 409) await show();
      throw error;
    }
  });
}

const when = (name, work) => act(() => item && AVAILABLE[pileOf(item)].includes(name) && work());

/** Does `work` to the candidate, then shows the one after it. Skipped ones come round only when no other is left. */
async function advance(work) {
  const { id } = item;
  const ids = listed().map((other) => other.id);
  const later = ids.slice(ids.indexOf(id) + 1);
  await work();
  const rest = listed().filter((other) => other.id !== id);
  const fresh = rest.filter((other) => other.state !== "skipped");
  const pool = fresh.length ? fresh : rest;
  await open(pool.find((other) => later.includes(other.id)) ?? pool[0]);
}

async function decide(decision, verb) {
  const { id, name, decision: before } = item;
  queue.items = (await post("review/decide", { item: seen(item), decision })).items;
  pushStep({ id, name, before, after: decision });
  say(`${verb} `, text(name), ".");
}

async function commit(choices, revision) {
  const made = await post("review/commit", { choices, seen_revision: revision });
  const name = made.concepts.length === 1 ? made.concepts[0].name : count(made.concepts.length, "concept");
  pushStep({ id: choices[0].item.id, name, revision: made.revision });
  dispatchEvent(new Event("committed"));
  await reload();
  return name;
}

async function undo() {
  if (!lastStep()) return say("There is nothing to undo.");
  await reload();
  const step = await undoStep();
  dispatchEvent(new Event("committed"));
  say("Undone: ", text(step.name), ".");
  await reload();
  await open(find(step.id));
}

function choose(change) {
  return async (at) => {
    if (!choice?.positions[at] || $("review").ariaBusy === "true") return;
    choice[change](choice.positions[at]);
    drawPositions(choice, commands);
    sayAloud(described(choice));
    await redrawPlace();
  };
}

const move = (by) =>
  act(() => {
    const next = listed()[listed().findIndex((other) => other.id === item?.id) + by];
    return next && open(next);
  });

export const commands = {
  pick: choose("pick"),
  also: choose("toggle"),
  commit: when("commit", () => {
    if (!choice?.picked.length) return say("Pick a position first.");
    const place = [...choice.places[0].path, item.name];
    return advance(async () => {
      await commit([{ item: seen(item), ...choice.ends }], choice.revision);
      say("Committed ", path(place), ".");
    });
  }),
  skip: when("skip", () => advance(() => decide("skipped", "Skipped"))),
  reject: when("reject", () => advance(() => decide("rejected", "Rejected"))),
  rescue: when("rescue", () => advance(() => decide("rescued", "Moved to New:"))),
  undo: act(undo),
  edit: when("edit", () => {
    const { name, definition } = $("edit-dialog").querySelector("form").elements;
    [name.value, definition.value] = [item.name, item.definition];
    $("edit-dialog").showModal();
    name.select();
  }),
  search: when("search", () => {
    if (!choice) return;
    fill($("parent-search"), finder("Search for a parent", pickParent));
    $("parent-dialog").showModal();
  }),
  adopt: focusSiblings,
  next: move(1),
  previous: move(-1),
  nextPile: act(() => openPile(pileBeside(1))),
  previousPile: act(() => openPile(pileBeside(-1))),
  add: askForCandidates,
  example: offerExample,
  accept: () =>
    askToAccept(async (choices, revision) => {
      say("Committed ", text(await commit(choices, revision)), ".");
      await openPile("new");
    }),
};

async function pickParent(concept, adds) {
  $("parent-dialog").close();
  const position = choice.under(concept);
  const at = choice.positions.indexOf(position);
  if (!adds) await commands.pick(at);
  else if (!choice.picked.includes(position)) await commands.also(at);
}

$("no-parent").onclick = () => pickParent(null, false);
$("add").onclick = commands.add;
$("accept").onclick = commands.accept;

$("edit-dialog").onsubmit = (event) => {
  event.preventDefault();
  const { name, definition } = event.target.elements;
  return act(async () => {
    const body = { item: seen(item), name: name.value, definition: definition.value };
    queue.items = (await post("review/reword", body)).items;
    $("edit-dialog").close();
    await open(find(item.id));
  })();
};

$("clear").onclick = act(async () => {
  const items = listed();
  if (queue.pile !== "committed" && !confirm(`Take ${count(items.length, "candidate")} out of the queue for good?`))
    return;
  queue.items = (await post("review/clear", { items: items.map(seen) })).items;
  say(`Cleared ${count(items.length, "candidate")}.`);
  await open();
});

// A dialog hands the focus back to the button that opened it, where Enter would open it again.
for (const dialog of document.querySelectorAll("dialog:not(#key-dialog)")) {
  dialog.addEventListener(
    "close",
    () => document.querySelector("dialog[open]") || $("name")?.focus({ preventScroll: true }),
  );
}

receiveCandidates(async ({ ids, repeated }) => {
  await reload();
  const piles = Object.groupBy(
    queue.items.filter(({ id }) => ids.includes(id)),
    pileOf,
  );
  const counts = ["new", "duplicate", "rejected"].map((pile) => `${piles[pile]?.length ?? 0} ${pile}`);
  say(`Added ${counts.join(", ")}.`, repeated > 0 && ` ${repeated} already in the queue.`);
  await open(piles.new?.[0] ?? find(ids[0]) ?? find(item?.id));
});
