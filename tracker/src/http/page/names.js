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
 * Takes a frame's names. A world keeps its name while it is listed or on show, though its peers have left.
 * @param {import("./model.js").World[]} worlds @param {string} shown
 */
export function takeNames(worlds, shown) {
  for (const id of given.keys()) if (id !== shown && !worlds.some((world) => world.id === id)) given.delete(id);
  for (const { id, name } of worlds) if (name !== null) given.set(id, name);
}

/** @param {string} id */
export function nameOf(id) {
  return id === DEFAULT_WORLD ? "" : (given.get(id) ?? names.get(id));
}

/** A name, with whatever could reorder or break a line spelt out. @param {string} id */
function labelOf(id) {
  /** @type {(mark: string) => string} */
  const spelt = (mark) => `⟨U+${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
  if (id === DEFAULT_WORLD) return "Default world";
  return nameOf(id)?.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, spelt) ?? `World ${id.slice(0, 8)}`;
}

/** The same for ASCII names that look alike. @param {string} name */
function outline(name) {
  return name.toLowerCase().replace(/[i1|]/g, "l").replaceAll("0", "o").replaceAll("rn", "m").replaceAll("vv", "w");
}

/**
 * Each world's name, and its entry in a list, which has its id too if the name could pass for another's.
 * Beyond ASCII any name could, as a Cyrillic "а" does for "a".
 * @param {string[]} ids
 */
export function labelsOf(ids) {
  const labels = ids.map(labelOf);
  const outlines = labels.map(outline);
  return labels.map((name, index) => {
    const hasTwin = outlines.indexOf(outlines[index]) !== outlines.lastIndexOf(outlines[index]);
    const isAmbiguous = hasTwin || !/^[!-~]+( [!-~]+)*$/.test(name);
    // The isolates keep a name that runs from right to left from reordering what follows it.
    return { name, isAmbiguous, entry: isAmbiguous ? `\u2068${name}\u2069 · ${ids[index].slice(0, 8)}` : name };
  });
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
