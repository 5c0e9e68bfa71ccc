// @ts-check
// What the map says when it is empty, or shows only part.

import { element, figure, setText } from "./dom.js";
import { DEFAULT_WORLD } from "./model.js";
import { nameOf } from "./names.js";

/**
 * @typedef {import("./model.js").Frame} Frame
 * @typedef {import("./model.js").Model} Model
 */

const MOST_SHARDS_NAMED = 8;

/** @param {Model} model */
export function showNotices(model) {
  const { frame, counts, world } = model;
  if (!frame) return;
  const [missing, leftOut] = [missingShards(frame), leftOutOf(model, frame)];
  const text = `${missing} ${leftOut}`.trim();
  setText("notice", text).hidden = text === "";

  element("empty", HTMLElement).hidden = counts.peers > 0 || leftOut !== "";
  const nobody = missing ? "Nobody is on the shards that are shown." : `Nobody is ${frame.totals.peers > 0 ? "in this world" : "here yet"}.`;
  setText("empty-words", `${nobody} Join with:`);
  setText("join", joinCommand(frame, world));
}

/** @param {Frame} frame */
function missingShards({ shards }) {
  const numbers = shards.flatMap(({ peers }, index) => (peers === null ? [`#${index + 1}`] : []));
  if (numbers.length === 0) return "";
  const which = numbers.length > MOST_SHARDS_NAMED ? `${numbers.length} shards` : `shard${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
  return `The peers of ${which} are not shown or counted: this tracker gets no answer from their tracker's --http.`;
}

/** @param {Model} model @param {Frame} frame */
function leftOutOf({ all, peers, counts, world }, { links, worlds, totals }) {
  if (counts.peers === 0) {
    return worlds.length < totals.worlds ? `This world is not among the ${worlds.length} busiest, which are all that the map shows.` : "";
  }
  let drawn = 0;
  for (let index = 0; index < links.length; index += 2) if (all[links[index]].world === world) drawn += 1;
  const isPartial = peers.length < counts.peers || drawn < counts.links;
  return isPartial ? `Drawing ${figure(peers.length)} of the peers and ${figure(drawn)} of the links.` : "";
}

/** @param {Frame} frame @param {string} world */
function joinCommand({ tracker, needs_secret, needs_ticket }, world) {
  const words = ["neighbourcast node --tracker", quoted(tracker), "--wander"];
  if (needs_secret) words.push("--secret-file FILE");
  if (needs_ticket) words.push("--ticket-file FILE");
  // A name can come from somebody else's link, so it goes in only if no shell would act on it.
  const name = nameOf(world) ?? "";
  if (world !== DEFAULT_WORLD) words.push("--world-name", /^[\p{L}\p{N}_][\p{L}\p{N}_ .:/-]*$/u.test(name) ? quoted(name) : "NAME");
  return words.join(" ");
}

/** Shells split at a space, and read the brackets of an IPv6 address as a pattern. @param {string} word */
function quoted(word) {
  return /[ []/.test(word) ? `"${word}"` : word;
}
