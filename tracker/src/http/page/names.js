// @ts-check
// The names of worlds. The tracker knows some only by their hashes, so this browser also keeps the names typed in it.

import { PATIENCE_MS } from "./feed.js";
import { DEFAULT_WORLD } from "./model.js";

const STORE = "neighbourcast-world-names";
const MOST_NAMES = 256;
export const LONGEST_NAME = 256;

/** By id, the least recently typed first. */
const names = load();
/** Those that the tracker gave. @type {Map<string, string>} */
const given = new Map();

/** @returns {Map<string, string>} */
function load() {
  try {
    const stored = new Map(JSON.parse(localStorage.getItem(STORE) ?? "[]"));
    return new Map([...stored].filter(([, name]) => typeof name === "string"));
  } catch {
    return new Map();
  }
}

/**
 * Takes a frame's names. The world on show keeps its name after it has emptied.
 * @param {import("./model.js").World[]} worlds @param {string} shown
 */
export function takeNames(worlds, shown) {
  for (const id of given.keys()) if (id !== shown) given.delete(id);
  for (const { id, name } of worlds) if (name !== null) given.set(id, name);
}

/** @param {string} id */
export function nameOf(id) {
  return id === DEFAULT_WORLD ? "" : (given.get(id) ?? names.get(id));
}

/** @param {string} id */
export function labelOf(id) {
  return id === DEFAULT_WORLD ? "Default world" : (nameOf(id) ?? `World ${id.slice(0, 8)}`);
}

/** Remembers a name, and gives its world's id, or null if the tracker does not answer. @param {string} name */
export async function learn(name) {
  const id = await fetchId(name).catch(() => "");
  if (!isId(id)) return null;
  // Another tab may have learnt some meanwhile.
  for (const [other, itsName] of load()) names.set(other, itsName);
  names.delete(id);
  names.set(id, name);
  for (const old of [...names.keys()].slice(0, -MOST_NAMES)) names.delete(old);
  try {
    localStorage.setItem(STORE, JSON.stringify([...names]));
  } catch {
    // Without storage, a name lasts as long as the page.
  }
  return id;
}

/** @param {string} text */
export function isId(text) {
  return /^[0-9a-f]{16}$/.test(text);
}

/** @param {string} name */
async function fetchId(name) {
  const query = btoa(String.fromCharCode(...new TextEncoder().encode(name)));
  return (await fetch(`map/world-id?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) })).text();
}
