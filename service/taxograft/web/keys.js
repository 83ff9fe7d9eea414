// The keyboard: one table gives the bindings, the hints on the buttons and the help.

import { $, fill, h } from "./dom.js";

export const KEYS = {
  pick: { label: "1–9", help: "Pick a position" },
  also: { label: "Shift 1–9", help: "Add it as another parent, or take it away" },
  commit: { label: "↵", keys: ["enter"], help: "Commit" },
  skip: { label: "S", keys: ["s"], help: "Skip, and come back at the end" },
  reject: { label: "X", keys: ["x"], help: "Reject" },
  rescue: { label: "R", keys: ["r"], help: "Rescue a rejected or duplicate one" },
  undo: { label: "U", keys: ["u"], help: "Undo your last decision" },
  edit: { label: "E", keys: ["e"], help: "Edit the name and definition" },
  search: { label: "/", keys: ["/"], help: "Search for another parent" },
  adopt: { label: "C", keys: ["c"], help: "Adopt children: arrows move, Space ticks" },
  next: { label: "J ↓", keys: ["j", "arrowdown"], help: "Next candidate", repeats: true },
  previous: { label: "K ↑", keys: ["k", "arrowup"], help: "Previous candidate", repeats: true },
  nextPile: { label: "L →", keys: ["l", "arrowright"], help: "Next pile: New, Duplicate, Rejected, Done" },
  previousPile: { label: "H ←", keys: ["h", "arrowleft"], help: "Previous pile" },
  add: { label: "N", keys: ["n"], help: "Add candidates; pasting does too" },
  accept: { label: "A", keys: ["a"], help: "Accept all above a probability" },
  keys: { label: "?", keys: ["?"], help: "This list" },
};

// Speech input and some screen readers send single letters, so their users can turn the keys off.
const OFF = "taxograft-keys-off";

export const isTyping = (event) => event.target.matches?.("textarea, select, input:not([type=checkbox])");

export function bindKeys(commands) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented) return;
    if (localStorage.getItem(OFF) || isTyping(event) || document.querySelector("dialog[open]")) return;
    if (event.key === "Enter" && event.target.closest("button, a, summary")) return;
    const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
    const pressed = Object.keys(KEYS).find((name) => KEYS[name].keys?.includes(event.key.toLowerCase()));
    // Where Shift is what gives the digit, as on a French keyboard, it picks.
    const name = pressed ?? (digit && (event.shiftKey && event.key !== digit ? "also" : "pick"));
    const command = commands()[name];
    if (!command) return;
    event.preventDefault();
    if (!event.repeat || KEYS[name].repeats) command(Number(digit) - 1);
  });
}

export function showKeys() {
  const rows = Object.values(KEYS).map(({ label, help }) => [h("dt", {}, h("kbd", {}, label)), h("dd", {}, help)]);
  fill($("keys"), rows);
  $("use-keys").checked = !localStorage.getItem(OFF);
  $("use-keys").onchange = ({ target }) =>
    target.checked ? localStorage.removeItem(OFF) : localStorage.setItem(OFF, "1");
  $("keys-dialog").showModal();
}
