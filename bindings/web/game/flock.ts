/** How sheep move. */

import type { Id } from "neighbourcast";
import { length, minus, nearest, type Point, times, ZERO } from "./point.js";
import { bytesOf } from "./protocol.js";
import { FIELD, FLEEING_SPEED, FRIGHT, GRAZING_SPEED, WHIM } from "./rules.js";

/** A sheep's velocity. It follows from the world's clock, so a new owner goes on as the last would have. */
export function stride(id: Id, at: Point, players: readonly Point[], time: number): Point {
  const away = nearest(players.map((player) => minus(at, player)), length) ?? ZERO;
  const turn = BigInt(Math.floor(time / WHIM) + (bytesOf(id)[0] ?? 0));
  const whim = Number(BigInt.asUintN(64, turn * 0x9e3779b97f4a7c15n) >> 54n);
  let wish = whim % 3 === 0 ? ZERO : times({ x: Math.cos(whim), y: Math.sin(whim) }, GRAZING_SPEED);
  if (length(away) >= 0.01 && length(away) < FRIGHT) wish = times(away, FLEEING_SPEED / length(away));
  return { x: fenced(at.x, wish.x, FIELD.x), y: fenced(at.y, wish.y, FIELD.y) };
}

const fenced = (at: number, speed: number, fence: number): number =>
  Math.abs(at) >= fence - 1 && at * speed > 0 ? 0 : speed;
