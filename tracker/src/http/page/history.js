// @ts-check
// The card with an object's history, which needs the admin token.

import { credentials, takeToken } from "./access.js";
import { create, element, setText } from "./dom.js";

/** @typedef {{at: number, player: string, what: string}} Happening */
/** @typedef {{id: string, world: string} | null} Shown */

const card = element("object", HTMLElement);
const form = element("object-access", HTMLFormElement);
const list = element("object-history", HTMLElement);
/** @type {Shown} */
let shown = null;

form.addEventListener("submit", (event) => {
  event.preventDefault();
  takeToken(element("object-token", HTMLInputElement));
  void showHistory(shown);
});
element("object-close", HTMLElement).addEventListener("click", () => void showHistory(null));

/** @param {Happening} happening */
function line({ at, player, what }) {
  return create("li", "", `${new Date(at * 1000).toLocaleString()}: ${what} by`, create("code", "", player));
}

/** @param {Shown} object None closes the card. */
export async function showHistory(object) {
  shown = object;
  card.hidden = object === null;
  if (object === null) return;
  setText("object-id", object.id);
  setText("object-words", "Asking the tracker…");
  list.replaceChildren();
  card.scrollIntoView({ block: "nearest" });
  const path = `api/v1/objects/${object.id}/history?world_id=${object.world}`;
  const response = await fetch(path, { headers: credentials(), cache: "no-store" }).catch(() => null);
  /** @type {{history?: Happening[], error?: string} | undefined} */
  const answer = await response?.json().catch(() => undefined);
  if (shown !== object) return;
  form.hidden = response?.status !== 401;
  list.replaceChildren(...(answer?.history ?? []).toReversed().map(line));
  if (!form.hidden) setText("object-words", "Give the tracker's admin token to see its history.");
  else if (answer?.history) setText("object-words", answer.history.length > 0 ? "" : "No player's deed is on record.");
  else setText("object-words", answer?.error ?? "The tracker gave no history. It needs --admin-token-file for that.");
}
