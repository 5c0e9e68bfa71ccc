/** Which part of the world is on the screen. Pixels are CSS pixels. */

import { clamp, minus, plus, type Point, times, within, ZERO } from "../point.js";
import { FIELD } from "../rules.js";

/** The ground is seen at a slant, so north to south is drawn this much shorter. */
export const TILT = 0.8;
/** How much the camera shows beyond the field, which keeps a player at the fence clear of the buttons. */
const BORDER = { x: 7, y: 11 };

export class Camera {
  size = ZERO;
  /** The pixels in a world unit. */
  scale = 1;
  private centre = ZERO;

  resize(size: Point): void {
    this.size = size;
    this.scale = clamp(Math.round(Math.sqrt(size.x * size.y) / 31), 19, 80);
  }

  /** Eases towards `place` for a frame. An endless frame arrives. */
  follow(place: Point, elapsed: number): void {
    const half = times(this.size, 0.5 / this.scale);
    const reach = { x: Math.max(FIELD.x + BORDER.x - half.x, 0), y: Math.max(FIELD.y + BORDER.y - half.y / TILT, 0) };
    const rest = minus(within({ x: place.x, y: place.y - 1.5 }, reach), this.centre);
    this.centre = plus(this.centre, times(rest, 1 - Math.exp(-9 * elapsed)));
  }

  pixelOf(place: Point, height = 0): Point {
    const { x, y } = minus(place, this.centre);
    return plus(times(this.size, 0.5), times({ x, y: y * TILT - height }, this.scale));
  }

  placeOf(pixel: Point): Point {
    const { x, y } = times(minus(pixel, times(this.size, 0.5)), 1 / this.scale);
    return plus(this.centre, { x, y: y / TILT });
  }

  /** Whether anything that reaches `radius` units from `place` can be on the screen. */
  shows(place: Point, radius: number): boolean {
    const { x, y } = minus(this.pixelOf(place), times(this.size, 0.5));
    return Math.abs(x) < this.size.x / 2 + radius * this.scale && Math.abs(y) < this.size.y / 2 + radius * this.scale;
  }
}
