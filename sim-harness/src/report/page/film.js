// @ts-check
// A replay as the page holds it, and the world at any instant of it.

/**
 * @typedef {object} Frame Pairs and triples are laid end to end.
 * @property {number} t
 * @property {number[]} peers Index, x and y.
 * @property {number[]} toggled The links that have come or gone since the frame before.
 * @property {number[]} mst
 * @property {number[]} missed The pairs in which either peer misses the other, each once.
 * @property {number[][]} [zones] Two corners and the shard, or -1; absent if unchanged.
 *
 * @typedef {object} Reel
 * @property {string} label
 * @property {[number, number]} size
 * @property {number[]} sights
 * @property {(string | null)[]} names
 * @property {Frame[]} frames
 * @property {[from: number, to: number][]} missed_spans The seconds with a miss, if some fell between frames.
 *
 * @typedef {object} Scene
 * @property {Frame} frame
 * @property {Map<number, [number, number]>} places
 * @property {number[]} links
 * @property {number[][]} zones
 */

export class Film {
  /** @param {Reel} reel */
  constructor(reel) {
    this.reel = reel;
    this.end = reel.frames[reel.frames.length - 1].t;
    /** The last frame whose changes `links` and `zones` hold. */
    this.wound = -1;
    /** @type {Set<number>} */
    this.links = new Set();
    /** @type {number[][]} */
    this.zones = [];
  }

  /** Applies the changes up to a frame, from the start if that lies behind.
   * @param {number} index */
  windTo(index) {
    if (index < this.wound) [this.wound, this.links, this.zones] = [-1, new Set(), []];
    while (this.wound < index) {
      const { toggled, zones } = this.reel.frames[++this.wound];
      this.zones = zones ?? this.zones;
      for (let i = 0; i < toggled.length; i += 2) {
        const link = toggled[i] * this.reel.sights.length + toggled[i + 1];
        if (!this.links.delete(link)) this.links.add(link);
      }
    }
  }

  /** @param {Frame} frame */
  static places({ peers }) {
    /** @type {Map<number, [number, number]>} */
    const places = new Map();
    for (let i = 0; i < peers.length; i += 3) places.set(peers[i], [peers[i + 1], peers[i + 2]]);
    return places;
  }

  /** Peers glide from frame to frame, unless they go further than they can see.
   * @param {number} t
   * @returns {Scene} */
  sceneAt(t) {
    const { frames, sights } = this.reel;
    const index = Math.max(0, frames.findLastIndex((frame) => frame.t <= t));
    const [frame, next] = [frames[index], frames[index + 1] ?? frames[index]];
    const share = next.t > frame.t ? Math.max(0, t - frame.t) / (next.t - frame.t) : 0;
    const [places, coming] = [Film.places(frame), Film.places(next)];
    for (const [peer, [x, y]] of places) {
      const [toX, toY] = coming.get(peer) ?? [x, y];
      if (Math.hypot(toX - x, toY - y) < sights[peer]) {
        places.set(peer, [x + (toX - x) * share, y + (toY - y) * share]);
      }
    }
    this.windTo(index);
    const count = sights.length;
    const links = [...this.links].flatMap((link) => [Math.floor(link / count), link % count]);
    return { frame, places, links, zones: this.zones };
  }
}
