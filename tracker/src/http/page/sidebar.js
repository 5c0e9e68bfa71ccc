// @ts-check
// The figures, the shards' loads and the log of activity.

import { create, element, figure, setText } from "./dom.js";
import { shardColour } from "./palette.js";

/** @typedef {import("./model.js").Frame} Frame */

/** Seconds over which a rate is averaged. */
const RATE_WINDOW = 5;
const LOG_LINES = 30;

export class Sidebar {
  /** Oldest first. @type {{time: number, totals: Frame["totals"]}[]} */
  history = [];

  /** @param {"live" | "degraded" | "lost"} state @param {string} text */
  setStatus(state, text) {
    setText("status", text).className = state;
  }

  /** @param {Frame} frame @param {import("./model.js").ZoneChange[]} changes */
  update(frame, changes) {
    const { time, totals } = frame;
    // A frame from before ours means that the tracker restarted.
    this.history = this.history.filter((past) => past.time < time && past.time >= time - RATE_WINDOW);
    const [oldest, last] = [this.history.at(0), this.history.at(-1)];
    this.history.push({ time, totals });

    if (frame.etcd_away) this.setStatus("degraded", "Live, but etcd is away");
    else this.setStatus("live", "Live");
    setText("strategy", frame.strategy).title = "The strategy that peers follow";
    setText("peers", figure(totals.peers));
    setText("links", figure(totals.links));
    setText("zones", figure(frame.zones.length));
    setText("builds", figure(totals.mst_builds));
    setText("epoch", figure(frame.epoch));
    if (oldest) {
      const handoffs = Math.max(0, totals.handoffs - oldest.totals.handoffs);
      setText("handoffs", (handoffs / (time - oldest.time)).toFixed(1));
    }
    showShards(frame);

    const words = { split: "split in four", merge: "merged", owner: "changed shard" };
    for (const [kind, verb] of Object.entries(words)) {
      const count = changes.filter((change) => change.kind === kind).length;
      const subject = kind === "merge" ? `${4 * count} zones` : count === 1 ? "A zone" : `${count} zones`;
      if (count > 0) log(kind, `${subject} ${verb}`);
    }
    const repairs = last ? frame.repairs.filter(([, , age]) => age < time - last.time).length : 0;
    if (repairs > 0) log("repair", `MST repair added ${repairs} link${repairs === 1 ? "" : "s"}`);
  }
}

/** @param {Frame} frame */
function showShards({ shards, zones }) {
  const owners = new Set(zones.map((zone) => zone.shard));
  const most = Math.max(1, ...shards.map((shard) => shard.peers ?? 0));
  const rows = shards.map(({ id, port, peers, leader }, index) => {
    const bar = create("i", "bar");
    bar.style.width = `${(100 * (peers ?? 0)) / most}%`;
    bar.style.background = shardColour(index);
    const load = peers === null ? "elsewhere" : peers > 0 || owners.has(index) ? figure(peers) : "idle";
    const name = create("span", "", `#${index + 1}${leader && shards.length > 1 ? "★" : ""}`);
    const row = create("li", peers ? "" : "idle", name, create("span", "track", bar), create("span", "", load));
    row.title = `${id}, port ${port}${leader ? ", the leader" : ""}`;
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
