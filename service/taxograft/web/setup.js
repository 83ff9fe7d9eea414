// Importing a taxonomy and reading the report; training, and watching it.

import { get, post, upload } from "./api.js";
import { $, count, fill, h, number, text } from "./dom.js";
import { exclusively } from "./notices.js";

const NOTES_SHOWN = 500;
const OUTCOMES = { created: "Imported", replaced: "Imported", merged: "Merged", unchanged: "Nothing new in" };

export async function show({ revision, demo, model }) {
  $("import-note").textContent = !revision
    ? "This data folder is empty. Choose your taxonomy, in the file that you already keep it in."
    : demo
      ? "This is the demo. Your own file replaces it."
      : "A later version of your file is merged with what was committed here.";
  $("training").hidden = !revision;
  $("model").textContent = !model
    ? "The model is loading."
    : model.trained
      ? "A model trained on this taxonomy is in use. A new one takes over unless it is worse."
      : "The starter model is in use, so you can review now. Training fits it to this taxonomy, and review goes on meanwhile.";
  if (revision) drawTraining(await get("training"));
}

export { show as follow };

function drawTraining({ state, stage, done, total, report, error }) {
  const score = report?.validation_mrr != null ? ` Validation MRR: ${report.validation_mrr.toFixed(3)}.` : "";
  const outcome = report?.adopted ? "The new model was adopted." : "The current model was better, and stays.";
  const words = {
    idle: "",
    running: `Training: ${stage}`,
    finished: `Training finished. ${outcome}${score}`,
    failed: `Training failed: ${error}`,
  }[state];
  // Set again, the same words would be read out again.
  if ($("training-state").textContent !== words) $("training-state").textContent = words;
  const bar = $("training-progress");
  bar.hidden = state !== "running";
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
  $("train").querySelector("button").disabled = state === "running";
}

function importReport(name, { outcome, format, concepts, edges, added, changed, removed, notes }) {
  const note = ({ where, message }) => h("li", {}, h("b", {}, text(where)), " ", text(message));
  const more = notes.length > NOTES_SHOWN && h("li.quiet", {}, `and ${number(notes.length - NOTES_SHOWN)} more`);
  return h(
    "div.report",
    {},
    h("h3", {}, `${OUTCOMES[outcome]} `, text(name)),
    h("p", {}, `${count(concepts, "concept")} and ${count(edges, "link")}, read as ${format}.`),
    outcome === "merged" &&
      h("p", {}, `${number(added)} added, ${number(changed)} changed, ${number(removed)} removed.`),
    notes.length
      ? h(
          "ul.notes",
          { tabindex: 0, "aria-label": count(notes.length, "note") },
          notes.slice(0, NOTES_SHOWN).map(note),
          more,
        )
      : h("p.quiet", {}, "Nothing needed repair."),
    h("p", {}, h("a", { href: "#review" }, "Review candidates"), " or ", h("a", { href: "#browse" }, "browse it"), "."),
  );
}

$("import").onsubmit = exclusively($("import"), async () => {
  const { file, ...options } = Object.fromEntries(new FormData($("import")));
  fill(
    $("import-report"),
    h("p", {}, "Reading and encoding ", text(file.name), "…"),
    h("progress", { "aria-label": "Importing" }),
  );
  const report = await upload("taxonomy/import", { name: file.name, ...options }, file).finally(() =>
    fill($("import-report")),
  );
  fill($("import-report"), importReport(file.name, report));
  $("import").reset();
  dispatchEvent(new Event("committed"));
  await show(await get("taxonomy"));
});

$("train").onsubmit = exclusively($("train"), async () => {
  drawTraining(await post("training", { effort: $("train").elements.effort.value }));
});
