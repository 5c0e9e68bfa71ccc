/** The scenery, painted once into tiles, so that a frame only copies a few pictures. */

import type { Point } from "../point.js";
import { TILT } from "./camera.js";
import { type Pen, penOf } from "./pen.js";
import { PROPS, WOODLAND } from "./scenery.js";

/** A tile's side, in the device's pixels. */
const TILE = 256;

export class Ground {
  /** Only those that the last frame showed are kept. */
  private tiles = new Map<string, HTMLCanvasElement>();

  /** `origin` is the device's pixel of the world's origin, and `scale` its pixels in a unit. */
  draw(pen: Pen, origin: Point, scale: number): void {
    const shown = new Map<string, HTMLCanvasElement>();
    const first = (edge: number): number => Math.floor(-edge / TILE) * TILE;
    for (let top = first(origin.y); origin.y + top < pen.canvas.height; top += TILE) {
      for (let left = first(origin.x); origin.x + left < pen.canvas.width; left += TILE) {
        const key = `${left} ${top} ${scale}`;
        const tile = this.tiles.get(key) ?? paint(left, top, scale);
        shown.set(key, tile);
        pen.drawImage(tile, origin.x + left, origin.y + top);
      }
    }
    this.tiles = shown;
  }
}

function paint(left: number, top: number, scale: number): HTMLCanvasElement {
  const tile = Object.assign(document.createElement("canvas"), { width: TILE, height: TILE });
  const pen = penOf(tile, false);
  pen.fillStyle = WOODLAND;
  pen.fillRect(0, 0, TILE, TILE);
  for (const prop of PROPS) {
    const [x, y] = [prop.at.x * scale - left, prop.at.y * TILT * scale - top];
    if (Math.max(Math.abs(x - TILE / 2), Math.abs(y - TILE / 2)) > TILE / 2 + prop.radius * scale) continue;
    pen.setTransform(scale, 0, 0, scale, x, y);
    prop.draw(pen);
  }
  return tile;
}
