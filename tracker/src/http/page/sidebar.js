// @ts-check
// The figures, the shards' loads and the log of activity.

import { create, element, figure, setText } from "./dom.js";
import { shardColour } from "./palette.js";

/**
 * @typedef {import("./model.js").Frame} Frame
 * @typedef {import("./model.js").Model} Model
 */

/** Seconds over which a rate is averaged. */
const RATE_WINDOW = 5;
/** Seconds for which a repair is remembered after the last frame that had it. */
const REPAIR_MEMORY = 10;
const LOG_LINES = 30;

export class Sidebar {
  /** When the tracker of the last frame started. @type {number | null} */
  started = null;
  /** Oldest first. @type {{time: number, handoffs: Frame["handoffs"]}[]} */
  history = [];
  /** When each repaired pair was last in a frame; null before the first. @type {Map<string, number> | null} */
  repairs = null;

  /** Shows a new frame. @param {Model} model @param {Frame} frame @param {import("./model.js").ZoneChange[]} changes */
  update(model, frame, changes) {
    setText("strategy", frame.strategy).title = "The strategy that peers follow";
    setText("zones", figure(frame.zones.length));
    setText("builds", figure(frame.totals.mst_builds));
    setText("epoch", figure(frame.epoch));
    if (frame.started !== this.started) {
      if (this.started !== null) log("restart", "The tracker restarted");
      Object.assign(this, { started: frame.started, history: [], repairs: null });
    }
    this.showHandoffs(frame);

    const words = { split: `split in ${frame.zones[0].heights ? "eight" : "four"}`, merge: "merged", owner: "changed shard" };
    for (const [kind, verb] of Object.entries(words)) {
      const count = changes.filter((change) => change.kind === kind).reduce((sum, { zones }) => sum + zones, 0);
      const subject = count === 1 ? "A zone" : `${count} zones`;
      if (count > 0) log(kind, `${subject} ${verb}`);
    }
    const repairs = this.newRepairs(model, frame);
    if (repairs > 0) log("repair", `MST repair added ${repairs} link${repairs === 1 ? "" : "s"}`);
  }

  /** Counts by shard, so that a tracker that comes or goes makes no jump. @param {Frame} frame */
  showHandoffs({ time, handoffs }) {
    this.history = this.history.filter((past) => past.time < time && past.time >= time - RATE_WINDOW);
    const oldest = this.history.at(0);
    this.history.push({ time, handoffs });
    if (!oldest) return;
    const before = new Map(oldest.handoffs);
    const made = handoffs.map(([id, count]) => Math.max(0, count - (before.get(id) ?? Infinity)));
    setText("handoffs", (made.reduce((sum, count) => sum + count, 0) / (time - oldest.time)).toFixed(1));
  }

  /** How many pairs of the world on show were in no recent frame. @param {Model} model @param {Frame} frame */
  newRepairs({ all, world, cameAt }, frame) {
    const [isFirst, known] = [this.repairs === null, (this.repairs ??= new Map())];
    let count = 0;
    for (const [a, b] of frame.repairs) {
      const pair = [all[a].id, all[b].id].sort().join();
      if (!isFirst && !known.has(pair) && all[a].world === world) count += 1;
      known.set(pair, cameAt);
    }
    for (const [pair, seen] of known) if (cameAt - seen > REPAIR_MEMORY) known.delete(pair);
    return count;
  }
}

/** The counts of the world on show. @param {Model} model */
export function showCounts({ frame, counts }) {
  if (!frame) return;
  setText("peers", counts.isUnknown ? "–" : figure(counts.peers));
  setText("links", counts.isUnknown ? "–" : figure(counts.links));
  setText("objects", figure(counts.objects));
  for (const id of ["objects-figure", "objects-key"]) element(id, HTMLElement).hidden = counts.objects === 0;
  const owners = new Set(frame.zones.map((zone) => zone.shard));
  const most = Math.max(1, ...counts.byShard.values());
  const rows = frame.shards.map(({ id, port, peers, leader }, index) => {
    const [here, bar] = [counts.byShard.get(index) ?? 0, create("i", "bar")];
    bar.style.width = `${(100 * here) / most}%`;
    bar.style.background = shardColour(index);
    const count = counts.isUnknown ? "–" : figure(here);
    const load = peers === null ? "not shown" : peers > 0 || owners.has(index) ? count : "idle";
    const name = create("span", "", `#${index + 1}${leader && frame.shards.length > 1 ? "★" : ""}`);
    const row = create("li", here ? "" : "idle", name, create("span", "track", bar), create("span", "", load));
    row.title = `${id}, port ${port}${leader ? ", the leader" : ""}${peers ? `, ${figure(peers)} in all worlds` : ""}`;
    return row;
  });
  element("shards", HTMLElement).replaceChildren(...rows);
}

/** @param {string} kind @param {string} text */
function log(kind, text) {
  const list = element("activity", HTMLElement);
  const clock = new Date().toLocaleTimeString("en-GB");
  list.prepend(create("li", "", create("time", "", clock), create("span", kind, text)));
  list.children[LOG_LINES]?.remove();
}
