/** The small map in the corner: the whole field, and what the player sees of it. */

import type { Game } from "../game.js";
import type { Point } from "../point.js";
import { SIGHT } from "../rules.js";
import { coatOf } from "./figures.js";
import { INK, oval, type Pen } from "./pen.js";
import { FENCE, ORCHARD } from "./scenery.js";

export function drawMap(pen: Pen, game: Game): void {
  const { width, height } = pen.canvas;
  const scale = width / (2 * FENCE.x + 4);
  const spot = (colour: string, { x, y }: Point, radius: number): void => oval(pen, colour, x, y, radius);
  pen.resetTransform();
  pen.clearRect(0, 0, width, height);
  pen.setTransform(scale, 0, 0, scale, width / 2, height / 2);
  spot("#a5dc7e80", game.me.at, SIGHT);
  for (const at of ORCHARD) spot("#5fae68", at, 1.4);
  for (const at of game.pasture.apples) spot("#ff6b5e", at, 1);
  for (const { at } of game.pasture.sheep) spot("#fffdf7", at, 1.1);
  for (const { id, at } of game.players().reverse()) {
    spot(id === game.me.id ? "#fff" : INK, at, 2.4);
    spot(coatOf(id), at, 1.7);
  }
  for (const play of game.catch.balls.values()) {
    if (play.is !== "held") spot("#ffd23f", play.is === "lying" ? play.at : play.ball.drawn(), 1.6);
  }
}
