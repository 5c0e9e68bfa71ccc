// @ts-check
// Draws the map, a layer at a time.

import { drawGrid, drawScale, drawZones } from "./ground.js";
import { LinkLayer, resize } from "./links.js";
import { drawObjects } from "./objects.js";
import { GROUND, REPAIR, TEXT, shardColour } from "./palette.js";

/**
 * @typedef {import("./model.js").Peer} Peer
 * @typedef {{links: boolean, repairs: boolean, zones: boolean, objects: boolean}} Layers
 */

/** With more peers than this on screen they are plain dots, and with fewer than this they are named. */
const CROWD = 900;
const FEW = 60;
/** Seconds for which a repair stays lit. */
const REPAIR_GLOW = 4;
/** Pixels within which a click picks a peer. */
const REACH = 14;

export class Scene {
  linkLayer = new LinkLayer();
  /** @type {Map<string, HTMLCanvasElement>} */
  sprites = new Map();
  /** The peers on screen when it was last drawn. @type {Peer[]} */
  visible = [];
  /** @type {Peer | null} */
  selected = null;
  /** Those linked to the selected peer. @type {Peer[]} */
  linked = [];
  /** @type {Peer | null} */
  hovered = null;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./model.js").Model} model
   * @param {import("./camera.js").Camera} camera
   */
  constructor(canvas, model, camera) {
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    this.model = model;
    this.camera = camera;
  }

  /** @param {number} now @param {Layers} layers */
  draw(now, layers) {
    const { pen, model, camera } = this;
    const density = Math.min(window.devicePixelRatio, 2);
    resize(pen.canvas, camera, density);
    pen.setTransform(density, 0, 0, density, 0, 0);
    pen.font = "11px Inter, system-ui, sans-serif";
    pen.fillStyle = GROUND;
    pen.fillRect(0, 0, camera.width + 1, camera.height + 1);
    const [across, down] = [camera.width, camera.height].map((side) => (side / 2 + REACH) / camera.scale);
    this.visible = model.peers.filter(({ x, y }) => Math.abs(x - camera.x) < across && Math.abs(y - camera.y) < down);

    drawGrid(pen, camera);
    if (layers.zones) drawZones(pen, camera, model, now);
    if (layers.links) this.linkLayer.draw(pen, model, camera, density);
    if (layers.repairs) this.drawRepairs(now);
    const selected = this.selected && model.peers.includes(this.selected) ? this.selected : null;
    if (selected) this.drawSight(selected);
    if (layers.objects) drawObjects(pen, camera, model, now, selected);
    if (this.visible.length > CROWD) this.drawDots();
    else this.drawPeers();
    if (this.visible.length < FEW) this.drawNames();
    for (const peer of [this.hovered, selected]) if (peer) this.drawTag(peer);
    drawScale(pen, camera);
  }

  /** The peer nearest to a pixel, if any is near. @param {number} x @param {number} y */
  peerAt(x, y) {
    let [nearest, least] = [/** @type {Peer | null} */ (null), REACH];
    for (const peer of this.visible) {
      const distance = Math.hypot(this.camera.toScreenX(peer.x) - x, this.camera.toScreenY(peer.y) - y);
      if (distance < least) [nearest, least] = [peer, distance];
    }
    return nearest;
  }

  /** @param {{x: number, y: number}} at @returns {[number, number]} */
  pixel({ x, y }) {
    return [this.camera.toScreenX(x), this.camera.toScreenY(y)];
  }

  /** @param {number} now */
  drawRepairs(now) {
    const { pen, model } = this;
    pen.strokeStyle = REPAIR;
    pen.lineWidth = 2;
    for (const [a, b, age] of model.frame?.repairs ?? []) {
      pen.globalAlpha = Math.min(1, Math.max(0, 1 - (age + now - model.takenAt) / REPAIR_GLOW));
      if (pen.globalAlpha === 0 || model.all[a].world !== model.world) continue;
      pen.beginPath();
      pen.moveTo(...this.pixel(model.all[a]));
      pen.lineTo(...this.pixel(model.all[b]));
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  /** @param {Peer} peer */
  drawSight(peer) {
    const { pen } = this;
    pen.beginPath();
    pen.arc(...this.pixel(peer), Math.min(peer.sight * this.camera.scale, 1e5), 0, 2 * Math.PI);
    pen.fillStyle = "#ffffff10";
    pen.fill();
    pen.lineWidth = 1;
    pen.strokeStyle = "#ffffff70";
    pen.stroke();
    pen.beginPath();
    for (const other of this.linked) {
      pen.moveTo(...this.pixel(peer));
      pen.lineTo(...this.pixel(other));
    }
    pen.strokeStyle = "#ffffffb0";
    pen.stroke();
  }

  /** Peers come sorted by shard, so the colour seldom changes. */
  drawDots() {
    const { pen, camera } = this;
    const side = this.visible.length > 4 * CROWD ? 2 : 3;
    let shard = -1;
    for (const peer of this.visible) {
      if (peer.shard !== shard) pen.fillStyle = shardColour((shard = peer.shard));
      pen.fillRect(camera.toScreenX(peer.x) - side / 2, camera.toScreenY(peer.y) - side / 2, side, side);
    }
  }

  drawPeers() {
    const { pen } = this;
    const side = Math.round(30 - 14 * Math.sqrt(this.visible.length / CROWD));
    pen.lineWidth = 1;
    for (const peer of this.visible) {
      const [[x, y], colour] = [this.pixel(peer), shardColour(peer.shard)];
      const speed = Math.hypot(peer.vx, peer.vy);
      if (speed > 0) {
        const tail = Math.min(side / 8 + speed * this.camera.scale * 0.5, side * 0.7) / speed;
        pen.strokeStyle = colour;
        pen.beginPath();
        pen.moveTo(x, y);
        pen.lineTo(x - peer.vx * tail, y + peer.vy * tail);
        pen.stroke();
      }
      pen.drawImage(this.sprite(colour), x - side / 2, y - side / 2, side, side);
    }
  }

  /** Names each peer whose name would cover no other. */
  drawNames() {
    /** @type {{ x: number, y: number, end: number }[]} */
    const drawn = [];
    this.pen.fillStyle = "#c3cce4";
    for (const peer of this.visible) {
      const [[x, y], label] = [this.pixel(peer), shortened(peer.label)];
      const end = x + this.pen.measureText(label).width + 6;
      const covers = drawn.some((other) => x < other.end && other.x < end && Math.abs(y - other.y) < 14);
      if (covers || peer === this.selected || peer === this.hovered) continue;
      drawn.push({ x, y, end });
      this.pen.fillText(label, x + 10, y + 4);
    }
  }

  /** Rings a peer and names it. @param {Peer} peer */
  drawTag(peer) {
    const { pen } = this;
    const [[x, y], label] = [this.pixel(peer), shortened(peer.label)];
    pen.beginPath();
    pen.arc(x, y, 7, 0, 2 * Math.PI);
    pen.lineWidth = 1.5;
    pen.strokeStyle = "#fff";
    pen.stroke();
    pen.beginPath();
    pen.roundRect(x + 12, y - 10, pen.measureText(label).width + 14, 20, 6);
    pen.fillStyle = TEXT;
    pen.fill();
    pen.fillStyle = GROUND;
    pen.fillText(label, x + 19, y + 4);
  }

  /** A glowing dot. @param {string} colour */
  sprite(colour) {
    const known = this.sprites.get(colour);
    if (known) return known;
    const canvas = Object.assign(document.createElement("canvas"), { width: 48, height: 48 });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const glow = pen.createRadialGradient(24, 24, 0, 24, 24, 24);
    glow.addColorStop(0.24, colour);
    glow.addColorStop(0.3, `${colour}48`);
    glow.addColorStop(0.55, `${colour}14`);
    glow.addColorStop(1, `${colour}00`);
    pen.fillStyle = glow;
    pen.fillRect(0, 0, 48, 48);
    this.sprites.set(colour, canvas);
    return canvas;
  }
}

/** @param {string} label */
function shortened(label) {
  const letters = [...label];
  return letters.length > 24 ? `${letters.slice(0, 23).join("")}…` : label;
}
