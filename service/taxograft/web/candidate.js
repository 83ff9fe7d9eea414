// The candidate under review: its words, its ranked positions, and the buttons for what can be done with it.

import { $, count, fill, h, key, path, percent, text } from "./dom.js";
import { KEYS } from "./keys.js";
import { listed, pileOf, queue, reason } from "./queue.js";

const BUTTONS = {
  commit: "Commit",
  rescue: "Rescue",
  skip: "Skip",
  reject: "Reject",
  edit: "Edit",
  search: "Other parent",
  undo: "Undo",
};

const RESCUES = {
  duplicate: "Rescue it if it is another sense of the word.",
  rejected: "Rescue it if it does belong in this taxonomy.",
};

/** `choice` is null for a candidate that is not waiting, or that could not be ranked. */
export function drawCandidate(item, choice, commands) {
  if (!item) return fill($("candidate"), empty(commands));
  const why = reason(item);
  const heading = h("h2", { id: "name", tabindex: -1, "aria-describedby": "spoken" }, text(item.name));
  const taken = choice?.existing && ["The taxonomy already has ", h("b", {}, text(choice.existing.name)), "."];
  return fill(
    $("candidate"),
    heading,
    item.definition && h("p.definition", {}, text(item.definition)),
    pileOf(item) !== "new" && h("p.notice", { id: "spoken" }, item.state === "committed" && "Committed: ", why),
    RESCUES[item.state] && h("p.quiet", {}, RESCUES[item.state], " It then joins the new ones."),
    item.after && h("p.notice", {}, "It may belong under ", h("b", {}, text(item.after)), ", which is still waiting."),
    taken && h("p.notice", {}, taken, " Pick a position only if this is another sense."),
    choice && h("ol.positions", { id: "positions", "aria-label": "Positions" }),
    choice && h("p.hint", {}, "A digit picks. With ", h("kbd", {}, "Shift"), ", or a tick, it adds another parent."),
    choice && h("p", { id: "spoken", hidden: true }),
  );
}

export function drawPositions(choice, commands) {
  const focused = [...$("positions").querySelectorAll("input")].indexOf(document.activeElement);
  fill(
    $("positions"),
    choice.positions.map((position, at) => row(position, at, choice, commands)),
  );
  $("positions").querySelectorAll("input")[focused]?.focus();
  $("spoken").textContent = described(choice);
}

/** For a screen reader. */
export function described({ places, adopted }) {
  const spoken = ({ parent, probability }) =>
    (parent ? `under ${parent.name}` : "at the top level") + (probability === null ? "" : `, ${percent(probability)}`);
  const over = adopted.size ? `, adopting ${[...adopted.values()].map((child) => child.name).join(", ")}` : "";
  return places.length ? `Picked: ${places.map(spoken).join(" and ")}${over}.` : "No position is picked.";
}

function row(position, at, choice, commands) {
  const { parent, child, probability } = position;
  const isPicked = choice.picked.includes(position);
  const words = h(
    "span.words",
    { id: `position-${at}` },
    h("b", {}, parent ? text(parent.name) : "Top level"),
    child && h("span.over", {}, ", adopting ", text(child.name)),
    " ",
    h("small", {}, path(position.path.slice(0, -1))),
  );
  const bar = h("span.bar-fill");
  bar.style.inlineSize = `${100 * (probability ?? 0)}%`;
  const tick = h("input", {
    type: "checkbox",
    checked: isPicked,
    "aria-labelledby": `position-${at} chance-${at}`,
    onclick: (event) => event.stopPropagation(),
    onchange: () => commands.also(at),
  });
  return h(
    isPicked ? "li.picked" : "li",
    { onclick: (event) => (event.shiftKey ? commands.also(at) : commands.pick(at)) },
    at < 9 ? key(String(at + 1)) : h("span"),
    words,
    h(
      "span.chance",
      { id: `chance-${at}` },
      probability === null ? "yours" : percent(probability),
      h("span.meter", {}, bar),
    ),
    tick,
  );
}

export function drawActions(available, commands) {
  const button = ([name, label]) => {
    const attributes = { onclick: commands[name], "aria-keyshortcuts": name === "commit" ? "Enter" : KEYS[name].label };
    const isPrimary = name === "commit" || name === "rescue";
    return h(isPrimary ? "button.primary" : `button.${name}`, attributes, label, " ", key(KEYS[name].label));
  };
  fill(
    $("actions"),
    Object.entries(BUTTONS)
      .filter(([name]) => available.includes(name))
      .map(button),
  );
}

function empty(commands) {
  const isUnused = !queue.items.length;
  const done = `${count(listed("committed").length, "candidate")} committed. `;
  const title = isUnused ? "Add candidates to begin" : queue.pile === "new" ? "Nothing is waiting" : "None here";
  return h(
    "div.empty",
    {},
    h("h2", { id: "name", tabindex: -1 }, title),
    h("p.quiet", {}, !isUnused && queue.pile === "new" && done, "Paste a list of names here, or drop a file."),
    h("button.primary", { onclick: commands.add }, "Add candidates ", key(KEYS.add.label)),
    isUnused && queue.isDemo && h("button", { onclick: commands.example }, "Try an example list"),
  );
}
