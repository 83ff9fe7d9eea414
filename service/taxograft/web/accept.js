// Accepting all above a probability. The server works out what that means, and exactly what is shown is committed.

import { post } from "./api.js";
import { $, count, fill, h, number, path, percent, text } from "./dom.js";
import { dismiss, exclusively } from "./notices.js";

const dialog = $("accept-dialog");
const form = dialog.querySelector("form");
const button = $("commit-preview");

let preview = null;
let unticked = new Set();

/** Leaving a concept out leaves out those that were placed by it. */
function kept() {
  const out = new Set(unticked);
  return preview.accepted.filter(({ graft }) => {
    if ([...graft.parents, ...graft.children].some(({ id }) => out.has(id))) out.add(graft.id);
    return !out.has(graft.id);
  });
}

function update() {
  const ids = new Set(kept().map(({ graft }) => graft.id));
  for (const tick of $("preview").querySelectorAll("input")) {
    tick.checked = ids.has(tick.value);
    tick.disabled = !tick.checked && !unticked.has(tick.value);
  }
  const left = preview.left + preview.accepted.length - ids.size;
  const best = preview.best_left === null ? "" : ` The best of the rest has ${percent(preview.best_left)}.`;
  $("preview-summary").textContent =
    `${number(ids.size)} would be committed, and ${number(left)} left to review.${best}`;
  button.textContent = ids.size ? `Commit ${count(ids.size, "concept")}` : "Commit";
  button.disabled = !ids.size;
}

function row({ graft, probability }) {
  const onchange = ({ target }) => {
    unticked[target.checked ? "delete" : "add"](graft.id);
    update();
  };
  const over = graft.children.map((child) => [", adopting ", text(child.name)]);
  return h(
    "li",
    {},
    h(
      "label",
      {},
      h("input", { type: "checkbox", value: graft.id, onchange }),
      h("b", {}, text(graft.concept.name)),
      " ",
      h("span.quiet", {}, graft.path.length ? path(graft.path) : "Top level", over),
      " ",
      h("span.chance", {}, percent(probability)),
    ),
  );
}

function forget() {
  [preview, unticked] = [null, new Set()];
  fill($("preview"));
  fill($("preview-summary"));
  button.textContent = "Commit";
  button.disabled = true;
}

form.oninput = () => form.ariaBusy === "true" || forget();
form.onsubmit = exclusively(form, async () => {
  forget();
  let asked;
  // The server works out one preview at a time, so a number that is typed meanwhile has to wait its turn.
  while (asked !== form.elements.percent.value) {
    if (!form.checkValidity() || !dialog.open) return forget();
    asked = form.elements.percent.value;
    $("preview-summary").textContent = "Placing each one, general first…";
    preview = await post("review/preview", { above: asked / 100 }).finally(forget);
  }
  fill($("preview"), preview.accepted.map(row));
  update();
});

export function askToAccept(commit) {
  button.onclick = exclusively(button, async () => {
    const choices = kept().map(({ item, graft }) => {
      const ids = (refs) => refs.map((ref) => ref.id);
      return { item, id: graft.id, parents: ids(graft.parents), children: ids(graft.children) };
    });
    await commit(choices, preview.revision).finally(forget);
    dialog.close();
  });
  dismiss();
  dialog.showModal();
  form.requestSubmit();
}
