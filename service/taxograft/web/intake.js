// Getting candidates in: typed, pasted, chosen as a file or dropped. The server reads them all as files.

import { upload } from "./api.js";
import { $ } from "./dom.js";
import { isTyping } from "./keys.js";
import { dismiss, exclusively, say } from "./notices.js";

// Model-written, for the grocery demo: new concepts, one that goes under another, duplicates and noise.
const EXAMPLE = [
  "Gorgonzola\ta veined Italian blue cheese",
  "Ginger Kombucha",
  "Kombucha\ta fizzy fermented soft drink",
  "Oat Milk",
  "Blackberries",
  "Sourdough Bread",
  "Rosé Wine",
  "Pistachios",
  "White Chocolate",
  "Chorizo",
  "Tagliatelle",
  "Rapeseed Oil",
  "basmati rice",
  "strawberry",
  "laptop charger",
  "click here to subscribe",
];

const dialog = $("add-dialog");
const form = dialog.querySelector("form");

export function askForCandidates() {
  dismiss();
  dialog.showModal();
}

export function offerExample() {
  form.elements.text.value = EXAMPLE.join("\n");
  askForCandidates();
}

export function receiveCandidates(onArrival) {
  const add = exclusively(form, async (files) => {
    for (const file of files) {
      say("Screening…");
      const arrival = await upload("review/candidates", { name: file.name }, file).finally(say);
      form.reset();
      dialog.close();
      await onArrival(arrival);
    }
  });
  const isReceiving = () => !$("review").hidden && !document.querySelector("dialog[open]:not(#add-dialog)");

  form.onsubmit = (event) => {
    event.preventDefault();
    const { text, file } = form.elements;
    const typed = new File([text.value], text.value.trim().includes("\t") ? "the list.tsv" : "the list");
    add(file.files.length && !text.value.trim() ? [...file.files] : [typed, ...file.files]);
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  // A paste is shown before it is queued, since a clipboard may hold anything.
  addEventListener("paste", (event) => {
    if (!isReceiving() || isTyping(event)) return;
    event.preventDefault();
    form.elements.text.value = event.clipboardData.getData("text/plain");
    askForCandidates();
  });
  addEventListener("dragover", (event) => {
    if (!isReceiving() || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("review").classList.add("dropping");
  });
  addEventListener("dragleave", () => $("review").classList.remove("dropping"));
  addEventListener("drop", (event) => {
    $("review").classList.remove("dropping");
    if (!isReceiving() || !event.dataTransfer.files.length) return;
    event.preventDefault();
    add([...event.dataTransfer.files]);
  });
}
