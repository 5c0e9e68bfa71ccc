// @ts-check
// What lies under the peers: the grid, the scale and the zones.

import { FLASH } from "./model.js";
import { QUIET, shardColour } from "./palette.js";

/**
 * @typedef {import("./camera.js").Camera} Camera
 * @typedef {CanvasRenderingContext2D} Pen
 */

/** A round number of world units that spans 50 to 125 pixels. @param {Camera} camera */
function gridStep({ scale }) {
  const decade = 10 ** Math.floor(Math.log10(50 / scale));
  return decade * ([1, 2, 5].find((times) => times * decade * scale >= 50) ?? 10);
}

/** @param {Pen} pen @param {Camera} camera */
export function drawGrid(pen, camera) {
  const { width, height } = camera;
  const gap = gridStep(camera) * camera.scale;
  pen.fillStyle = "#0e1425";
  for (let x = camera.toScreenX(0) % gap; x < width; x += gap) pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = camera.toScreenY(0) % gap; y < height; y += gap) pen.fillRect(0, Math.round(y), width, 1);
}

/** @param {Pen} pen @param {Camera} camera */
export function drawScale(pen, camera) {
  const step = gridStep(camera);
  const [length, y] = [Math.round(step * camera.scale), camera.height - 16];
  pen.fillStyle = QUIET;
  pen.fillRect(16, y, length, 1);
  pen.fillRect(16, y - 4, 1, 4);
  pen.fillRect(15 + length, y - 4, 1, 4);
  pen.fillText(`${step.toLocaleString("en", { maximumSignificantDigits: 1 })} units`, 24 + length, y + 1);
}

/**
 * A rectangle's left, top, width and height, cut off just outside the screen.
 * @param {Camera} camera
 * @param {import("./model.js").Rect} rect
 * @returns {[number, number, number, number]}
 */
function onScreen(camera, { min, max }) {
  /** @type {(pixel: number, limit: number) => number} */
  const clip = (pixel, limit) => Math.round(Math.min(Math.max(pixel, -4), limit + 4));
  const [left, right] = [min.x, max.x].map((x) => clip(camera.toScreenX(x), camera.width));
  const [top, bottom] = [max.y, min.y].map((y) => clip(camera.toScreenY(y), camera.height));
  return [left, top, right - left, bottom - top];
}

/**
 * A column's shards, and its peers at all heights.
 * @param {import("./model.js").Model} model @param {number} index @param {number[]} shards
 */
function captionOf({ frame, counts }, index, shards) {
  const numbers = shards.toSorted((a, b) => a - b).map((shard) => `#${shard + 1}`);
  const peers = counts.byColumn.get(index) ?? 0;
  const isMissing = counts.isUnknown || shards.some((shard) => frame?.shards[shard].peers === null);
  return [shards.length > 2 ? `${shards.length} shards` : numbers.join(" "), isMissing ? "not shown" : `${peers} peer${peers === 1 ? "" : "s"}`];
}

/** @param {Pen} pen @param {Camera} camera @param {import("./model.js").Model} model @param {number} now */
export function drawZones(pen, camera, model, now) {
  pen.lineWidth = 1;
  for (const [index, { rect, shards }] of (model.frame?.columns ?? []).entries()) {
    const [left, top, width, height] = onScreen(camera, rect);
    if (width < 2 || height < 2) continue;
    for (const shard of shards) {
      pen.fillStyle = shardColour(shard);
      pen.globalAlpha = 0.07 / shards.length;
      pen.fillRect(left + 1, top + 1, width - 2, height - 2);
    }
    pen.fillStyle = pen.strokeStyle = shards.length === 1 ? shardColour(shards[0]) : QUIET;
    pen.globalAlpha = shards.length === 0 ? 0.16 : 0.42;
    pen.strokeRect(left + 1.5, top + 1.5, width - 3, height - 3);
    if (shards.length > 0 && width > 60 && height > 40) {
      const [owners, detail] = captionOf(model, index, shards);
      const whole = `${owners} · ${detail}`;
      pen.globalAlpha = 0.8;
      pen.fillText(pen.measureText(whole).width + 16 < width ? whole : owners, left + 8, top + 17);
    }
  }
  for (const { kind, rect, at } of model.changes) {
    const progress = (now - at) / FLASH;
    if (progress < 0 || progress >= 1) continue;
    const [left, top, width, height] = onScreen(camera, rect);
    pen.fillStyle = "#fff";
    pen.globalAlpha = 0.13 * (1 - progress) ** 2;
    pen.fillRect(left, top, width, height);
    if (kind === "owner") continue;
    // The dividing cross grows in a split, and shrinks away in a merge.
    const swing = Math.min(1, 3 * progress);
    const reach = (kind === "split" ? swing : 1 - swing) * camera.scale;
    const [across, down] = [reach * (rect.max.x - rect.min.x), reach * (rect.max.y - rect.min.y)];
    const x = camera.toScreenX((rect.min.x + rect.max.x) / 2);
    const y = camera.toScreenY((rect.min.y + rect.max.y) / 2);
    pen.globalAlpha = 1 - progress;
    pen.fillRect(x - across / 2, y - 1, across, 2);
    pen.fillRect(x - 1, y - down / 2, 2, down);
  }
  pen.globalAlpha = 1;
}
