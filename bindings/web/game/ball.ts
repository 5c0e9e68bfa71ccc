/** A ball in the air. Its whole path follows from the throw, so each screen can draw it in its own time. */

import type { Flight, Id } from "neighbourcast";
import { clamp, distance, dot, length, minus, plus, type Point, times } from "./point.js";
import { MAX_COUNT, type Throw } from "./protocol.js";
import { OVERSHOOT, REACH } from "./rules.js";

export function aim(receiver: Id | null, from: Point, at: Point, rally: number): Throw {
  const ball = Math.floor(Math.random() * MAX_COUNT);
  const line = minus(at, from);
  const across = times({ x: -line.y, y: line.x }, 1 / Math.max(length(line), 1));
  const spread = Math.min(0.3 * rally, 3) * Math.sin(ball % 628);
  return { ball, receiver, from, mark: plus(at, times(across, spread)), rally };
}

export class Ball {
  /** How far the mark is from the thrower. */
  readonly range: number;
  private readonly velocity: Point;
  private shown = 0;
  /** Where it was drawn a frame ago. */
  private previous: Point;

  constructor(
    readonly thrown: Throw,
    private readonly flight: Flight,
  ) {
    this.range = distance(thrown.mark, thrown.from);
    const heading = this.range > 0.01 ? times(minus(thrown.mark, thrown.from), 1 / this.range) : { x: 1, y: 0 };
    this.velocity = times(heading, Math.min(10 + thrown.rally, 26));
    this.previous = thrown.from;
  }

  advance(elapsed: number): void {
    this.previous = this.drawn();
    this.shown = this.flight.advance(elapsed, (age) => this.place(age));
  }

  /** Where to draw it, or a part of its tail that is `behind`. */
  drawn(behind = 0): Point {
    return this.place(Math.max(this.shown - behind, 0));
  }

  /** Whether it came within reach of `hands` at any time in this frame. */
  passed(hands: Point): boolean {
    const step = minus(this.drawn(), this.previous);
    const along = dot(minus(hands, this.previous), step) / Math.max(dot(step, step), 1e-12);
    return distance(plus(this.previous, times(step, clamp(along, 0, 1))), hands) <= REACH;
  }

  hasRolledAway(): boolean {
    return distance(this.drawn(), this.thrown.from) > this.range + OVERSHOOT;
  }

  private place(age: number): Point {
    return plus(this.thrown.from, times(this.velocity, age));
  }
}
