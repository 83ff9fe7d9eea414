// A search box over the taxonomy, with its matches as a list.

import { get } from "./api.js";
import { activate, fill, h, path, text } from "./dom.js";
import { reporting } from "./notices.js";

const MATCHES = 50;
const PAUSE_MILLISECONDS = 100;

let made = 0;

/** Calls `onPick(concept, withShift)`. */
export function finder(label, onPick) {
  const list = h("ul.items.matches", { role: "listbox", id: `matches-${++made}`, "aria-label": "Matches" });
  const none = h("p.quiet", { role: "status" });
  const input = h("input", {
    type: "search",
    role: "combobox",
    dir: "auto",
    placeholder: label,
    "aria-label": label,
    "aria-controls": list.id,
    "aria-expanded": false,
    autocomplete: "off",
    autofocus: true,
  });
  let [matches, answered, at, timer] = [[], "", 0, null];

  function mark(index) {
    at = Math.max(0, Math.min(index, matches.length - 1));
    activate(input, list, list.children[at]);
  }

  const search = reporting(async () => {
    const query = input.value.trim();
    if (query === answered) return;
    const found = query ? (await get("taxonomy/search", { q: query, limit: MATCHES })).results : [];
    if (query !== input.value.trim() || query === answered) return;
    [matches, answered] = [found, query];
    const option = (concept, index) => {
      const onclick = (event) => {
        mark(index);
        onPick(concept, event.shiftKey);
      };
      const attributes = { role: "option", "aria-selected": false, onclick };
      return h("li", attributes, text(concept.name), " ", h("small", {}, path(concept.path)));
    };
    fill(list, matches.map(option));
    input.ariaExpanded = matches.length > 0;
    none.textContent = query && !matches.length ? "No concept matches." : "";
    mark(0);
  });

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE_MILLISECONDS);
  };
  input.onkeydown = async (event) => {
    // In Chinese or Japanese input, these keys belong to the input method.
    if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
    event.preventDefault();
    if (event.key !== "Enter") return mark(at + (event.key === "ArrowDown" ? 1 : -1));
    // A quick typist presses Enter before the matches of the last letters have come.
    await search();
    if (answered === input.value.trim() && matches[at]) onPick(matches[at], event.shiftKey);
  };
  return h("div.finder", {}, input, none, list);
}
