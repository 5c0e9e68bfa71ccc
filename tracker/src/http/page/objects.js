// @ts-check
// Draws shared objects where their owners last told the tracker that they were.

import { HORIZON } from "./model.js";
import { QUIET, TEXT } from "./palette.js";

/** How many pixels from an object a click still means it. */
const REACH = 9;

/**
 * The id of the object that is drawn nearest to a point of the screen, if one is near.
 *
 * @param {import("./camera.js").Camera} camera
 * @param {import("./model.js").Model} model
 * @param {number} now
 * @param {{x: number, y: number}} point
 */
export function objectAt(camera, { objects, takenAt }, now, point) {
  const ahead = Math.min(now - takenAt, HORIZON);
  /** @type {string | null} */
  let found = null;
  let nearest = REACH;
  for (const [, x, y, vx, vy, , , id] of objects) {
    const distance = Math.hypot(camera.toScreenX(x + vx * ahead) - point.x, camera.toScreenY(y + vy * ahead) - point.y);
    if (distance < nearest) [found, nearest] = [id, distance];
  }
  return found;
}

/**
 * A diamond for each: solid if it has an owner, and hollow if it is parked. The selected peer's are joined to it.
 *
 * @param {CanvasRenderingContext2D} pen
 * @param {import("./camera.js").Camera} camera
 * @param {import("./model.js").Model} model
 * @param {number} now
 * @param {import("./model.js").Peer | null} selected
 */
export function drawObjects(pen, camera, { objects, all, takenAt, counts }, now, selected) {
  if (objects.length === 0) return;
  const [ahead, size] = [Math.min(now - takenAt, HORIZON), counts.objects > 1000 ? 2 : 3.5];
  const [owned, parked, leads] = [new Path2D(), new Path2D(), new Path2D()];
  for (const [, fromX, fromY, vx, vy, isOwned, owner] of objects) {
    const [x, y] = [camera.toScreenX(fromX + vx * ahead), camera.toScreenY(fromY + vy * ahead)];
    if (x < 0 || y < 0 || x > camera.width || y > camera.height) continue;
    const path = isOwned ? owned : parked;
    path.moveTo(x - size, y);
    for (const [across, down] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) path.lineTo(x + across * size, y + down * size);
    if (selected && owner !== null && all[owner] === selected) {
      leads.moveTo(x, y);
      leads.lineTo(camera.toScreenX(selected.x), camera.toScreenY(selected.y));
    }
  }
  pen.lineWidth = 1;
  pen.strokeStyle = QUIET;
  pen.stroke(parked);
  pen.setLineDash([2, 3]);
  pen.stroke(leads);
  pen.setLineDash([]);
  pen.fillStyle = TEXT;
  pen.fill(owned);
}
