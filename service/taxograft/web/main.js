// Shows the section that the address names, and keeps it in step with the server.

import { get } from "./api.js";
import * as browse from "./browse.js";
import { $, count, number } from "./dom.js";
import * as changes from "./history.js";
import { bindKeys, showKeys } from "./keys.js";
import { dismiss, reporting, say } from "./notices.js";
import * as review from "./review.js";
import * as setup from "./setup.js";

const VIEWS = { review, browse, history: changes, setup };
const POLL_MILLISECONDS = 3000;

let shown = null;
let isLost = false;

async function overview() {
  const taxonomy = await get("taxonomy");
  const facts = [taxonomy.demo && "Demo", count(taxonomy.concepts, "concept"), `revision ${number(taxonomy.revision)}`];
  $("overview").textContent = taxonomy.revision ? facts.filter(Boolean).join(" · ") : "No taxonomy yet";
  for (const link of document.querySelectorAll("nav a")) link.hidden = !taxonomy.revision && link.hash !== "#setup";
  return taxonomy;
}

const route = reporting(async () => {
  const taxonomy = await overview();
  const wanted = location.hash.slice(1);
  shown = !taxonomy.revision ? "setup" : Object.hasOwn(VIEWS, wanted) ? wanted : "review";
  history.replaceState(null, "", `#${shown}`);
  dismiss();
  for (const name of Object.keys(VIEWS)) $(name).hidden = name !== shown;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${shown}` ? "page" : null;
  document.title = `${$(shown).ariaLabel} · Taxograft`;
  await VIEWS[shown].show(taxonomy);
});

async function poll() {
  try {
    if (!shown) await route();
    else if (!document.hidden) await VIEWS[shown].follow?.(await overview());
    if (isLost) say("Connected again.");
    isLost = false;
  } catch (error) {
    if (!isLost) say(error.message);
    isLost = true;
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

addEventListener("hashchange", route);
addEventListener("committed", reporting(overview));
$("dismiss").onclick = dismiss;
$("show-keys").onclick = showKeys;
for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();
bindKeys(() => ({ ...VIEWS[shown]?.commands, keys: showKeys }));
poll();
