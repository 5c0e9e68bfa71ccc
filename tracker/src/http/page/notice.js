// @ts-check
// What the map says when it is empty, or shows only part.

import { element, figure, setText } from "./dom.js";
import { joining } from "./join.js";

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

  const box = element("empty", HTMLElement);
  box.hidden = counts.peers > 0 || counts.isUnknown;
  box.classList.toggle("docked", counts.objects > 0);
  const nobody = missing ? "Nobody is on the shards that are shown." : `Nobody is ${frame.totals.peers > 0 ? "in this world" : "here yet"}.`;
  const { lead, command } = joining(frame, world);
  setText("empty-words", `${nobody} ${lead}`);
  setText("join", command).hidden = command === "";
}

/** @param {Frame} frame */
function missingShards({ shards }) {
  const numbers = shards.flatMap(({ peers }, index) => (peers === null ? [`#${index + 1}`] : []));
  if (numbers.length === 0) return "";
  const which = numbers.length > MOST_SHARDS_NAMED ? `${numbers.length} shards` : `shard${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
  return `The peers of ${which} are not shown or counted: this tracker gets no answer from their tracker's --http, or has another admin token.`;
}

/** @param {Model} model @param {Frame} frame */
function leftOutOf({ all, peers, objects, counts, world }, { links, worlds, totals }) {
  if (counts.isUnknown) {
    return `The map has only the ${worlds.length} busiest of ${figure(totals.worlds)} worlds. This one is quieter than those, or empty.`;
  }
  let drawn = 0;
  for (let index = 0; index < links.length; index += 2) if (all[links[index]].world === world) drawn += 1;
  const sentences = [];
  if (peers.length < counts.peers || drawn < counts.links) sentences.push(`Drawing ${figure(peers.length)} of the peers and ${figure(drawn)} of the links.`);
  if (objects.length < counts.objects) sentences.push(`Drawing ${figure(objects.length)} of the ${figure(counts.objects)} objects.`);
  return sentences.join(" ");
}
