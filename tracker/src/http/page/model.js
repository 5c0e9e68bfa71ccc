// @ts-check
// What the tracker last told us, carried forward to the present.

import { zoneChanges } from "./zones.js";

/**
 * @typedef {{min: {x: number, y: number}, max: {x: number, y: number}}} Rect
 * @typedef {{id: string, port: number, peers: number | null, leader: boolean}} Shard
 *   The count is null for a shard of a tracker that did not send its part.
 * @typedef {{rect: Rect, heights?: [number, number], shard: number | null}} Zone
 * @typedef {{rect: Rect, shards: number[]}} Column The ground under a stack of zones, and their shards.
 * @typedef {[index: number, peers: number][]} Spread
 * @typedef {{id: string, name: string | null, peers: number, links: number, objects: number, shards: Spread, columns: Spread}} World
 * @typedef {[id: string, name: string, world: number, shard: number,
 *   x: number, y: number, vx: number, vy: number, sight: number]} PeerRow
 *
 * @typedef {object} Frame
 * @property {number} started It differs after a restart.
 * @property {number} time Seconds since the tracker started.
 * @property {string} strategy
 * @property {string} tracker As KEY@HOST:PORT.
 * @property {boolean} needs_secret
 * @property {boolean} needs_ticket
 * @property {boolean} etcd_away
 * @property {number} epoch
 * @property {Zone[]} zones
 * @property {Column[]} columns
 * @property {Shard[]} shards
 * @property {[shard: string, count: number][]} handoffs
 * @property {World[]} worlds The busiest first.
 * @property {PeerRow[]} peers
 * @property {number[]} links Pairs of indices into `peers`.
 * @property {[a: number, b: number, age: number][]} repairs
 * @property {[world: number, x: number, y: number, vx: number, vy: number, isOwned: boolean, owner: number | null, id: string][]} objects
 * @property {{peers: number, links: number, worlds: number, mst_builds: number}} totals
 *
 * @typedef {import("./zones.js").ZoneChange} ZoneChange
 */

/** Seconds for which a course is trusted, so that peers halt when the tracker is lost. */
export const HORIZON = 2;
/** Seconds over which a correction is blended in. */
const BLEND = 0.5;
/** Seconds for which a zone's change stays lit. */
export const FLASH = 1.6;
/** The id of the world whose name is empty. */
export const DEFAULT_WORLD = "e3b0c44298fc1c14";

export class Peer {
  name = "";
  /** Its world's id. */
  world = "";
  shard = 0;
  sight = 0;
  /** Where it is drawn. */
  x = 0;
  y = 0;
  vx = 0;
  vy = 0;
  /** Where the frame had it, and how far off our drawing was when the frame came. */
  fromX = 0;
  fromY = 0;
  errorX = 0;
  errorY = 0;

  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }

  get label() {
    return this.name.trim() || this.id.slice(0, 8);
  }
}

export class Model {
  /** @type {Frame | null} */
  frame = null;
  /** In the frame's order. @type {Peer[]} */
  all = [];
  /** Those of the world on show. @type {Peer[]} */
  peers = [];
  /** The objects of the world on show. @type {Frame["objects"]} */
  objects = [];
  /** @type {Map<string, Peer>} */
  byId = new Map();
  /** @type {ZoneChange[]} */
  changes = [];
  /** The id of the world on show. */
  world = DEFAULT_WORLD;
  /** Once the user has picked a world or seen a peer, only the user changes the world. */
  isSettled = false;
  /** The counts of the world on show. */
  counts = countsOf(null, DEFAULT_WORLD);
  /** When the frame was taken and when it came, in seconds on the page's clock. */
  takenAt = 0;
  cameAt = 0;

  /**
   * @param {Frame} frame
   * @param {number} now
   * @param {number} age Seconds since the tracker took it.
   * @returns {ZoneChange[]} How the zones differ from the last frame's.
   */
  accept(frame, now, age) {
    this.advance(now);
    const known = this.byId;
    this.byId = new Map();
    this.all = frame.peers.map(([id, name, world, shard, x, y, vx, vy, sight]) => {
      const old = known.get(id);
      const peer = old ?? new Peer(id);
      const [offX, offY] = [peer.x - x - vx * age, peer.y - y - vy * age];
      const slides = old !== undefined && Math.hypot(offX, offY) < 2 * Math.hypot(vx, vy) + sight / 2;
      Object.assign(peer, { name, world: frame.worlds[world].id, shard, sight, vx, vy, fromX: x, fromY: y });
      peer.errorX = slides ? offX : 0;
      peer.errorY = slides ? offY : 0;
      this.byId.set(id, peer);
      return peer;
    });
    const changes = this.frame ? zoneChanges(this.frame, frame, now) : [];
    this.changes = this.changes.filter((change) => now - change.at < FLASH).concat(changes);
    this.frame = frame;
    this.takenAt = now - age;
    this.cameAt = now;
    const first = frame.worlds.find(({ id, peers }) => id === DEFAULT_WORLD && peers > 0) ?? frame.worlds.at(0);
    this.showWorld(this.isSettled ? this.world : (first?.id ?? DEFAULT_WORLD));
    this.isSettled ||= this.counts.peers > 0;
    this.advance(now);
    return changes;
  }

  /** @param {string} id */
  showWorld(id) {
    const { frame } = this;
    this.world = id;
    this.counts = countsOf(frame, id);
    this.objects = frame?.objects.filter(([world]) => frame.worlds[world].id === id) ?? [];
    this.peers = this.all.filter((peer) => peer.world === id);
  }

  /** @param {number} now */
  advance(now) {
    const ahead = Math.min(now - this.takenAt, HORIZON);
    const error = Math.max(0, 1 - (now - this.cameAt) / BLEND);
    for (const peer of this.all) {
      peer.x = peer.fromX + peer.vx * ahead + peer.errorX * error;
      peer.y = peer.fromY + peer.vy * ahead + peer.errorY * error;
    }
  }

  /** @param {Peer} peer */
  linkedTo(peer) {
    const [links, index] = [this.frame?.links ?? [], this.all.indexOf(peer)];
    const others = [];
    for (let at = links.indexOf(index); at >= 0; at = links.indexOf(index, at + 1)) {
      others.push(this.all[links[at ^ 1]]);
    }
    return others;
  }

  /** The peers whose name holds `text` or whose id starts with it: whole names first, then this world's. @param {string} text */
  find(text) {
    const wanted = text.toLowerCase();
    /** @type {(peer: Peer) => number} */
    const rank = (peer) => (peer.name.toLowerCase() === wanted ? 0 : 2) + (peer.world === this.world ? 0 : 1);
    const found = this.all.filter((peer) => peer.name.toLowerCase().includes(wanted) || peer.id.startsWith(wanted));
    return found.sort((a, b) => rank(a) - rank(b));
  }

  /** What holds the zones, and every peer and object on show. @returns {Rect} */
  extent() {
    const corners = (this.frame?.zones ?? []).flatMap(({ rect }) => [rect.min, rect.max]);
    const [min, max] = [{ x: Infinity, y: Infinity }, { x: -Infinity, y: -Infinity }];
    const objects = this.objects.map(([, x, y]) => ({ x, y }));
    for (const { x, y } of [...corners, ...this.peers, ...objects]) {
      [min.x, min.y] = [Math.min(min.x, x), Math.min(min.y, y)];
      [max.x, max.y] = [Math.max(max.x, x), Math.max(max.y, y)];
    }
    return min.x <= max.x ? { min, max } : { min: { x: 0, y: 0 }, max: { x: 1000, y: 1000 } };
  }
}

/** A world that a frame lacks is empty, unless the frame had no room for all. @param {Frame | null} frame @param {string} id */
function countsOf(frame, id) {
  const world = frame?.worlds.find((it) => it.id === id);
  const isUnknown = frame !== null && world === undefined && frame.worlds.length < frame.totals.worlds;
  return { peers: world?.peers ?? 0, links: world?.links ?? 0, objects: world?.objects ?? 0,
    byShard: new Map(world?.shards), byColumn: new Map(world?.columns), isUnknown };
}
