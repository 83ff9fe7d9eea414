// The public HTTP API, and the key that it may ask for. Addresses are relative, so a proxy can add a prefix.

import { $ } from "./dom.js";

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

const KEY = "taxograft-key";
let asking = null;

export const get = async (route, query) => (await send(route, query)).json();

export async function post(route, body) {
  const options = { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return (await send(route, {}, options)).json();
}

export const upload = async (route, query, body) => (await send(route, query, { method: "POST", body })).json();

export async function send(route, query = {}, options = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
  for (;;) {
    await asking;
    const key = sessionStorage.getItem(KEY);
    // A header holds bytes, and the server reads them as UTF-8.
    const bearer = key && { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` };
    const request = { ...options, headers: { ...options.headers, ...bearer } };
    const response = await fetch(given.size ? `${route}?${given}` : route, request).catch(() => {
      throw new Problem(0, "The server does not answer. Check that it is running.");
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      const { detail } = await response.json().catch(() => ({}));
      throw new Problem(response.status, detail ?? `The server answered with status ${response.status}.`);
    }
    if (key === sessionStorage.getItem(KEY)) asking ??= askForKey(key !== null);
  }
}

async function askForKey(wasWrong) {
  const dialog = $("key-dialog");
  const form = dialog.querySelector("form");
  dialog.querySelector(".fault").textContent = wasWrong ? "The server refused that key." : "";
  form.reset();
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  sessionStorage.setItem(KEY, form.elements.key.value.trim());
  asking = null;
}
