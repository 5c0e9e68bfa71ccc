// @ts-check
// Asks for the admin token of a tracker whose map is private.

import { element, setText } from "./dom.js";

const form = element("access", HTMLFormElement);
const field = element("token", HTMLInputElement);
/** It is never stored, since a game's pages can share this origin. */
let token = "";

form.addEventListener("submit", (event) => {
  event.preventDefault();
  takeToken(field);
  setText("access-words", "Checking the token…");
});

/** Moves the token out of a field. @param {HTMLInputElement} typed */
export function takeToken(typed) {
  // A header holds bytes, and the tracker compares them as UTF-8.
  token = String.fromCharCode(...new TextEncoder().encode(typed.value.trim()));
  typed.value = "";
}

/** @returns {Record<string, string>} */
export function credentials() {
  return token === "" ? {} : { authorization: `Bearer ${token}` };
}

/**
 * Shows or hides the form, and gives whether the tracker refused.
 * @param {Response} response
 * @param {Record<string, string>} sent The credentials of its request.
 */
export function askIfRefused({ ok, status, headers }, sent) {
  if (ok) form.hidden = true;
  if (headers.get("www-authenticate") !== "Bearer") return false;
  // The answer to an earlier token says nothing of the one that has just been typed.
  if (sent.authorization !== credentials().authorization) return true;
  const hasToken = status === 401;
  const request = token === "" ? "This map is private. Give the tracker's admin token." : "That is not the tracker's admin token.";
  const cure = "This map is private. Start the tracker with --admin-token-file to see it with that token, or with --public-map to show it to anybody.";
  setText("access-words", hasToken ? request : cure);
  element("access-fields", HTMLElement).hidden = !hasToken;
  const wasHidden = form.hidden;
  form.hidden = false;
  if (wasHidden) field.focus();
  return true;
}
