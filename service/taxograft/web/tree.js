// The taxonomy as a tree that fetches a page of children at a time, so that its size does not matter.

import { get } from "./api.js";
import { activate, h, number, text } from "./dom.js";
import { reporting } from "./notices.js";

const PAGE = 200;

export class Tree {
  #list;
  #onSelect;
  #current = null;
  #concepts = new WeakMap();
  #loaders = new WeakMap();
  #watcher;

  /** The rows are siblings in `list`, and `aria-level` gives their depth. */
  constructor(list, onSelect) {
    this.#list = list;
    this.#onSelect = onSelect;
    const load = (entries) => entries.forEach((entry) => entry.isIntersecting && this.#loaders.get(entry.target)());
    this.#watcher = new IntersectionObserver(load, { root: list, rootMargin: "400px" });
    list.onkeydown = (event) => this.#press(event);
    list.onclick = ({ target }) => {
      const row = target.closest("[role=treeitem]");
      if (!row) return;
      const closes = target.matches(".twist") || row === this.#current;
      this.#select(row);
      if (row.ariaExpanded === "false" || closes) this.#toggle(row);
    };
  }

  async reset() {
    this.#watcher.disconnect();
    this.#list.replaceChildren();
    await this.#page(null, 1, 0, (rows) => this.#list.replaceChildren(...rows));
    this.#select(this.#list.firstChild);
  }

  async #page(id, level, offset, put) {
    const { concepts, total } = await get("taxonomy/children", { id, offset, limit: PAGE });
    const rows = concepts.map((concept, at) => this.#row(concept, level, offset + at + 1, total));
    if (offset + PAGE < total) {
      const more = h("li.quiet", { role: "none", "data-level": level }, `${number(total - offset - PAGE)} more…`);
      const load = () => {
        this.#watcher.unobserve(more);
        return this.#page(id, level, offset + PAGE, (next) => more.replaceWith(...next));
      };
      this.#loaders.set(more, reporting(load));
      this.#watcher.observe(more);
      rows.push(more);
    }
    for (const row of rows) row.style.setProperty("--level", level - 1);
    put(rows);
  }

  #row(concept, level, place, total) {
    const row = h(
      "li",
      {
        role: "treeitem",
        "data-level": level,
        "aria-level": level,
        "aria-posinset": place,
        "aria-setsize": total,
        "aria-selected": false,
        "aria-expanded": concept.child_count ? false : null,
      },
      h("span.twist", { "aria-hidden": true }),
      text(concept.name),
      concept.child_count > 0 && h("small", { "aria-hidden": true }, number(concept.child_count)),
    );
    this.#concepts.set(row, concept);
    return row;
  }

  #select(row) {
    if (!this.#concepts.has(row)) return;
    this.#current = row;
    activate(this.#list, this.#list, row);
    this.#onSelect(this.#concepts.get(row));
  }

  #toggle(row) {
    if (row.ariaExpanded === null) return;
    const opens = row.ariaExpanded === "false";
    const close = () => {
      while (depth(row.nextSibling) > depth(row)) row.nextSibling.remove();
    };
    row.ariaExpanded = opens;
    if (!opens) return close();
    const put = (rows) => {
      close();
      if (row.ariaExpanded === "true") row.after(...rows);
    };
    reporting(() => this.#page(this.#concepts.get(row).id, depth(row) + 1, 0, put))();
  }

  #press(event) {
    const row = this.#current;
    const parent = () => {
      let above = row;
      while (depth(above) >= depth(row)) above = above.previousSibling;
      return above;
    };
    const move = {
      ArrowDown: () => this.#select(row.nextSibling),
      ArrowUp: () => this.#select(row.previousSibling),
      ArrowRight: () => (row.ariaExpanded === "true" ? this.#select(row.nextSibling) : this.#toggle(row)),
      ArrowLeft: () => (row.ariaExpanded === "true" ? this.#toggle(row) : this.#select(parent())),
      Enter: () => this.#toggle(row),
      Home: () => this.#select(this.#list.firstChild),
      End: () => this.#select([...this.#list.children].findLast((other) => this.#concepts.has(other))),
    }[event.key];
    if (!row || !move) return;
    event.preventDefault();
    move();
  }
}

const depth = (row) => Number(row?.dataset.level ?? 0);
