// @ts-check
// One side of the replay: a choice of run, and the canvas that shows it.
import { Film } from "./film.js";
/** @import { Reel } from "./film.js" */

/** @param {string} name */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** Clears a canvas, and gives a context that draws sharply in CSS pixels.
 * @param {HTMLCanvasElement} canvas */
export function brushFor(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const brush = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  brush.scale(devicePixelRatio, devicePixelRatio);
  return brush;
}

export class Stage {
  static MARGIN = 12;

  /** @param {Element} element
   * @param {Reel[]} reels
   * @param {number} first The reel to begin with.
   * @param {() => void} changed */
  constructor(element, reels, first, changed) {
    const select = /** @type {HTMLSelectElement} */ (element.querySelector("select"));
    this.canvas = /** @type {HTMLCanvasElement} */ (element.querySelector("canvas"));
    this.counts = /** @type {HTMLOutputElement} */ (element.querySelector("output"));
    this.film = new Film(reels[first]);
    /** @type {[number, number] | null} */
    this.pointer = null;
    select.append(...reels.map((reel) => new Option(reel.label)));
    select.selectedIndex = first;
    select.onchange = () => {
      this.film = new Film(reels[select.selectedIndex]);
      changed();
    };
    this.canvas.onpointermove = this.canvas.onpointerleave = (event) => {
      this.pointer = event.type === "pointermove" ? [event.offsetX, event.offsetY] : null;
      changed();
    };
  }

  /** @param {number} t
   * @param {Set<string>} layers */
  draw(t, layers) {
    const [across, up] = this.film.reel.size;
    this.canvas.style.aspectRatio = String(Math.min(2, Math.max(1, across / up)));
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const scale = Math.min((width - 2 * Stage.MARGIN) / across, (height - 2 * Stage.MARGIN) / up);
    /** @type {(x: number, y: number) => [number, number]} */
    const pixel = (x, y) => [width / 2 + (x - across / 2) * scale, height / 2 - (y - up / 2) * scale];
    const { frame, places, links, zones } = this.film.sceneAt(t);
    const pixels = new Map([...places].map(([peer, [x, y]]) => [peer, pixel(x, y)]));
    const brush = brushFor(this.canvas);

    if (layers.has("zones") && zones.length > 1) Stage.drawZones(brush, zones, pixel);
    // A dense overlay is drawn more faintly, or it would be one blot.
    brush.globalAlpha = Math.min(0.8, Math.max(0.08, 30 / Math.sqrt(links.length)));
    if (layers.has("links")) Stage.drawPairs(brush, links, pixels, "links", 1);
    brush.globalAlpha = 1;
    if (layers.has("mst")) Stage.drawPairs(brush, frame.mst, pixels, "mst", 2.5);
    if (layers.has("missed")) Stage.drawPairs(brush, frame.missed, pixels, "missed", 2);
    Stage.drawPeers(brush, pixels, new Set(layers.has("missed") ? frame.missed : []));
    this.drawPointedAt(brush, pixels, scale);
    /** @type {(count: number, noun: string) => string} */
    const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
    const counts = [counted(places.size, "peer"), counted(links.length / 2, "link")];
    this.counts.value = [...counts, counted(frame.missed.length / 2, "missed pair")].join(" · ");
  }

  /** @param {CanvasRenderingContext2D} brush
   * @param {number[][]} zones
   * @param {(x: number, y: number) => [number, number]} pixel */
  static drawZones(brush, zones, pixel) {
    brush.strokeStyle = themeColour("faint");
    brush.lineWidth = 0.4;
    for (const [left, bottom, right, top, shard] of zones) {
      const [[x, y], [toX, toY]] = [pixel(left, top), pixel(right, bottom)];
      // Steps of the golden angle keep any number of shards apart.
      brush.fillStyle = shard < 0 ? "transparent" : `hsl(${200 + shard * 137.5} 70% 55% / 0.13)`;
      brush.fillRect(x, y, toX - x, toY - y);
      brush.strokeRect(x, y, toX - x, toY - y);
    }
  }

  /** @param {CanvasRenderingContext2D} brush
   * @param {number[]} pairs
   * @param {Map<number, [number, number]>} pixels
   * @param {string} colour
   * @param {number} width */
  static drawPairs(brush, pairs, pixels, colour, width) {
    brush.strokeStyle = themeColour(colour);
    brush.lineWidth = width;
    for (let i = 0; i < pairs.length; i += 2) {
      const [from, to] = [pixels.get(pairs[i]), pixels.get(pairs[i + 1])];
      if (!from || !to) continue;
      brush.beginPath();
      brush.moveTo(...from);
      brush.lineTo(...to);
      brush.stroke();
    }
  }

  /** @param {CanvasRenderingContext2D} brush
   * @param {Map<number, [number, number]>} pixels
   * @param {Set<number>} missed */
  static drawPeers(brush, pixels, missed) {
    const radius = Math.min(4, Math.max(1.2, 30 / Math.sqrt(pixels.size)));
    const [usual, alarmed] = [themeColour("ink"), themeColour("missed")];
    for (const [peer, [x, y]] of pixels) {
      brush.fillStyle = missed.has(peer) ? alarmed : usual;
      brush.beginPath();
      brush.arc(x, y, radius, 0, 2 * Math.PI);
      brush.fill();
    }
  }

  /** The name and the sight of the peer nearest to the pointer.
   * @param {CanvasRenderingContext2D} brush
   * @param {Map<number, [number, number]>} pixels
   * @param {number} scale */
  drawPointedAt(brush, pixels, scale) {
    if (!this.pointer || pixels.size === 0) return;
    const [atX, atY] = this.pointer;
    const away = (/** @type {[number, number]} */ [x, y]) => Math.hypot(x - atX, y - atY);
    const [peer, [x, y]] = [...pixels].reduce((a, b) => (away(a[1]) <= away(b[1]) ? a : b));
    const { names, sights } = this.film.reel;
    brush.strokeStyle = brush.fillStyle = themeColour("accent");
    brush.lineWidth = 1.5;
    brush.beginPath();
    brush.arc(x, y, Math.max(0, sights[peer] * scale), 0, 2 * Math.PI);
    brush.stroke();
    brush.font = "600 13px system-ui, sans-serif";
    brush.textAlign = x > this.canvas.clientWidth / 2 ? "right" : "left";
    brush.fillText(` ${names[peer] ?? `peer ${peer}`} `, x, Math.max(14, y - 8));
  }
}
