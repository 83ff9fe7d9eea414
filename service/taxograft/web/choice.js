// One candidate's ranked positions, and what the curator has picked among them.

import { post } from "./api.js";

const POSITIONS = 9;

export class Choice {
  static async ranked(item) {
    const concepts = [{ name: item.name, definition: item.definition }];
    const [ranking, screening] = await Promise.all([
      post("expand", { concepts, k: POSITIONS, reasons: true }),
      post("enter", { concepts }),
    ]);
    return new Choice(item, Math.min(ranking.revision, screening.revision), ranking.results[0], screening.results[0]);
  }

  constructor(item, revision, { positions }, { existing }) {
    this.revision = revision;
    this.positions = positions;
    this.existing = existing;
    this.picked = [];
    /** Children, by id. */
    this.adopted = new Map();
    // A name that has been taken since it was queued needs a deliberate pick.
    if (positions.length && (!existing || existing.id === item.screening.existing?.id)) this.pick(positions[0]);
  }

  /** The picked positions, one for each parent. The first gives the concept's path. */
  get places() {
    return this.picked.filter((position, at) => this.picked.findIndex(isUnder(position.parent)) === at);
  }

  pick(position) {
    this.picked = [];
    this.adopted.clear();
    this.toggle(position);
  }

  toggle(position) {
    const { parent, child } = position;
    if (this.picked.includes(position)) {
      this.picked = this.picked.filter((other) => other !== position);
      for (const [id, { from }] of this.adopted) {
        if (id === child?.id || !this.picked.some(isUnder(from))) this.adopted.delete(id);
      }
    } else if (this.picked.some((other) => Boolean(other.parent) !== Boolean(parent))) {
      // The top level and a parent exclude each other.
      this.pick(position);
    } else {
      this.picked.push(position);
      if (child) this.adopted.set(child.id, { ...child, from: parent });
    }
  }

  toggleChild(child, parent) {
    if (!this.adopted.delete(child.id)) this.adopted.set(child.id, { ...child, from: parent });
  }

  /** The leaf position under a concept that was searched for, or at the top level for null. */
  under(concept) {
    const parent = concept && { id: concept.id, name: concept.name };
    const known = this.positions.find((position) => isUnder(parent)(position) && !position.child);
    const path = concept ? [...concept.path, concept.name] : [];
    return (
      known ?? this.positions[this.positions.push({ parent, child: null, probability: null, path, reasons: [] }) - 1]
    );
  }

  get ends() {
    return { parents: this.places.flatMap(({ parent }) => parent?.id ?? []), children: [...this.adopted.keys()] };
  }
}

const isUnder = (parent) => (position) => position.parent?.id === parent?.id;
