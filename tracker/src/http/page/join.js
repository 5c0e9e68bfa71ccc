// @ts-check
// The command that joins the world on show.

import { nameOf } from "./names.js";

/** Words that need no quotes, and words that every shell leaves alone between double quotes. */
const BARE = /^[\p{L}\p{N}_.:/=-][\p{L}\p{N}_.:/=@-]*$/u;
const QUOTABLE = /^[^"“”„$`\\!%\p{C}\p{Zl}\p{Zp}]*$/u;

/**
 * The command, and the words that lead to it. It is empty if the world's name is unknown.
 * @param {import("./model.js").Frame} frame
 * @param {string} world
 */
export function joining({ tracker, needs_secret, needs_ticket }, world) {
  const name = nameOf(world);
  if (name === undefined) return { lead: "For the command to join it, type its name under “Go to a world”.", command: "" };
  const words = ["--tracker", tracker, "--wander"];
  if (needs_secret) words.push("--secret-file", "FILE");
  if (needs_ticket) words.push("--ticket-file", "FILE");
  if (name.startsWith("-")) words.push(`--world-name=${name}`);
  else if (name !== "") words.push("--world-name", name);
  const lead = QUOTABLE.test(name) ? "Join with:" : "Join, in bash or zsh, with:";
  return { lead, command: `neighbourcast node ${words.map(quoted).join(" ")}` };
}

/** A name is a stranger's text, so whatever any shell could act on is written as its bytes. @param {string} word */
function quoted(word) {
  if (BARE.test(word)) return word;
  if (QUOTABLE.test(word)) return `"${word}"`;
  /** @type {(letter: string) => string} */
  const bytes = (letter) => [...new TextEncoder().encode(letter)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");
  return `$'${word.replace(/[^\p{L}\p{N}_ .:/=-]/gu, bytes)}'`;
}
