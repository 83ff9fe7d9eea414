// This tab's own decisions, latest last, so that undo never takes back another curator's. They outlast a reload.

import { post, Problem } from "./api.js";
import { find, seen } from "./queue.js";

const STORE = "taxograft-steps";
const KEPT = 500;

const steps = JSON.parse(sessionStorage.getItem(STORE)) ?? [];
const save = () => sessionStorage.setItem(STORE, JSON.stringify(steps.slice(-KEPT)));

export const lastStep = () => steps.at(-1);

/** `{id, name}` of an item, with the `revision` of its commit, or its decision `before` and `after`. */
export function pushStep(step) {
  steps.push(step);
  save();
}

export async function undoStep() {
  const step = steps.pop();
  try {
    await takeBack(step);
    return step;
  } catch (error) {
    // A step that can never be undone is dropped, or it would bar the way to all earlier ones.
    if (![404, 409].includes(error.status)) steps.push(step);
    throw error;
  } finally {
    save();
  }
}

function takeBack({ id, name, revision, before, after }) {
  const item = find(id);
  if (!item) throw new Problem(409, `'${name}' is no longer in the queue. History can still undo a commit.`);
  if (revision) return post("taxonomy/undo", { revision });
  if (item.decision === after && item.state !== "committed") {
    return post("review/decide", { item: seen(item), decision: before });
  }
  throw new Problem(409, `Someone else has dealt with '${name}' since. Their decision stands.`);
}
