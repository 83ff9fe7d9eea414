// What the page says of its own work: news in the footer, and problems where the eye is.

import { Problem } from "./api.js";
import { $, fill } from "./dom.js";

export const say = (...parts) => fill($("status"), ...parts);

/** For a screen reader: what others see at a glance. */
export const sayAloud = (words) => fill($("aloud"), words);

export function complain(message) {
  const fault = document.querySelector("dialog[open] .fault");
  $("problem").hidden = Boolean(fault);
  (fault ?? $("problem-text")).textContent = message;
}

export function dismiss() {
  $("problem").hidden = true;
  for (const fault of document.querySelectorAll(".fault")) fault.textContent = "";
}

/** Wraps an event handler, so that a refusal is shown and a form does not navigate. */
export const reporting = (work) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  try {
    await work(event);
  } catch (error) {
    complain(error.message);
    if (!(error instanceof Problem)) throw error;
  }
};

/** As `reporting`, for work that a second press must not start again while `element` is busy with it. */
export const exclusively = (element, work) =>
  reporting(async (event) => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    dismiss();
    try {
      await work(event);
    } finally {
      element.ariaBusy = "false";
    }
  });
