// This tab's own decisions, latest last, so that undo never takes back another curator's. They outlast a reload.

const STORE = "taxograft-steps";
const KEPT = 500;

const steps = JSON.parse(sessionStorage.getItem(STORE)) ?? [];
const save = () => sessionStorage.setItem(STORE, JSON.stringify(steps.slice(-KEPT)));

export const lastStep = () => steps.at(-1);

export function pushStep(step) {
  steps.push(step);
  save();
}

export function popStep() {
  steps.pop();
  save();
}
