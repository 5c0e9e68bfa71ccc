/** The card that asks for a name, and says why a player is not in the game. */

import { join, NeighbourcastError, type Node } from "neighbourcast";
import { element, find } from "./dom.js";
import { joinOptions, type Visit } from "./visit.js";

const lobby = element("lobby");
const problem = element("problem");
const button = find("join", HTMLButtonElement);
const name = find("name", HTMLInputElement);
const credentials = { secret: find("secret", HTMLInputElement), ticket: find("ticket", HTMLInputElement) };

/** Asks until joining works. `trouble` is why the last game ended, if it did. */
export async function enter(visit: Visit, trouble = ""): Promise<Node> {
  lobby.hidden = false;
  name.value = visit.name;
  for (;;) {
    if (!visit.isPlaying) await ask(visit, trouble);
    button.disabled = true;
    button.textContent = "Joining…";
    problem.textContent = "";
    try {
      const node = await join(joinOptions(visit));
      visit.isPlaying = lobby.hidden = true;
      return node;
    } catch (error) {
      visit.isPlaying = false;
      trouble = `Could not join: ${error instanceof Error ? error.message : String(error)}.`;
      const code = error instanceof NeighbourcastError ? error.code : "";
      for (const [kind, input] of Object.entries(credentials)) {
        if (code.includes(kind)) input.closest("label")?.removeAttribute("hidden");
      }
    }
  }
}

async function ask(visit: Visit, trouble: string): Promise<void> {
  problem.textContent = trouble;
  button.disabled = false;
  button.textContent = trouble ? "Try again" : "Play";
  credentials.secret.value = visit.secret;
  credentials.ticket.value = visit.ticket;
  // On a phone, the keyboard would cover the card before it is read.
  if (matchMedia("(pointer: fine)").matches) name.focus();
  await new Promise((submitted) => button.form?.addEventListener("submit", submitted, { once: true }));
  visit.name = name.value.trim() || name.placeholder;
  visit.secret = credentials.secret.value;
  visit.ticket = credentials.ticket.value.trim();
}
