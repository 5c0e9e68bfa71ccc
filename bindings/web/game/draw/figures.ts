/** Players, sheep, apples and the ball, in world units. */

import type { Id } from "neighbourcast";
import type { Point } from "../point.js";
import { bytesOf } from "../protocol.js";
import { cloud, INK, line, oval, type Pen, pick, shadow, shape } from "./pen.js";

/** How tall a player is, with a hat. */
export const HEIGHT = 2.85;
export const BALL_RADIUS = 0.42;

const COATS = ["#ef5b52", "#3d8bf2", "#f58a2e", "#9463e6", "#ec5fa5", "#12a5b0", "#5561d8", "#c9457a"] as const;
const SKINS = ["#ffdcbd", "#f3bf94", "#d99c6c", "#b0754c"] as const;
const HAIRS = ["#4a3229", "#2c2838", "#b8562b", "#e9b949", "#7b4b2a"] as const;

export const coatOf = (id: Id): string => pick(COATS, bytesOf(id)[0] ?? 0);

/** How a walker is moving: which way it looks, how far through its steps it is, and its pace from 0 to 1. */
export interface Gait {
  at: Point;
  look: Point;
  phase: number;
  pace: number;
}

export function drawPlayer(pen: Pen, id: Id, { look, phase, pace }: Gait, time: number, hasBall: boolean): void {
  const [, skinSeed = 0, hairSeed = 0, style = 0] = bytesOf(id);
  const [coat, skin] = [coatOf(id), pick(SKINS, skinSeed)];
  const swing = Math.sin(phase) * pace;
  shadow(pen, 0.8);
  for (const side of [-1, 1]) {
    oval(pen, INK, side * (0.25 + swing * look.x * 0.3), -0.1 - Math.max(side * swing, 0) * 0.22, 0.22, 0.16);
  }
  pen.translate(0, -Math.abs(swing) * 0.14 + Math.sin(time * 2.4 + style) * 0.02);
  pen.rotate(look.x * pace * 0.12);
  shape(pen, coat, "M-.58 -.42 C-.62 -1.6 .62 -1.6 .58 -.42 C.56 -.1 -.56 -.1 -.58 -.42");
  shape(pen, "#20104026", "M-.58 -.5 Q0 -.26 .58 -.5 C.62 -.08 -.62 -.08 -.58 -.5");
  oval(pen, "#fff6e3", 0, -1.14, 0.42, 0.17);
  for (const side of [-1, 1]) oval(pen, skin, side * 0.64, -0.68 + side * swing * 0.16, 0.16);

  pen.save();
  pen.translate(0, -1.76);
  oval(pen, skin, 0, 0, 0.68, 0.62);
  drawFace(pen, look, (time + style) % 3.7 < 0.12);
  drawHair(pen, pick(HAIRS, hairSeed), coat, style, look);
  pen.restore();

  if (!hasBall) return;
  pen.translate(look.x < 0 ? -0.78 : 0.78, -0.92);
  drawBall(pen, 0.4);
  oval(pen, skin, 0, 0.36, 0.17, 0.14);
}

function drawFace(pen: Pen, look: Point, isBlinking: boolean): void {
  const [x, y] = [look.x * 0.19, 0.12 + look.y * 0.06];
  for (const side of [-1, 1]) {
    oval(pen, "#ff6b6b4d", x * 0.8 + side * 0.38, y + 0.17, 0.12, 0.08);
    oval(pen, INK, x + side * 0.22, y, 0.072, isBlinking ? 0.02 : 0.1);
  }
  line(pen, INK, 0.045, `M${x - 0.09} ${y + 0.2} q.09 .09 .18 0`);
}

function drawHair(pen: Pen, hair: string, coat: string, style: number, look: Point): void {
  if (style % 4 === 0) oval(pen, hair, -look.x * 0.15, -0.72, 0.27);
  shape(pen, hair, "M-.7 .12 C-.86 -.94 .86 -.94 .7 .12 Q.56 -.1 .3 -.26 Q-.1 -.04 -.52 -.16 Z");
  if (style % 4 === 1) {
    shape(pen, coat, "M-.68 -.26 C-.64 -1.02 .64 -1.02 .68 -.26 Z");
    line(pen, "#fff6e3", 0.17, "M-.63 -.25 Q0 -.38 .63 -.25");
    oval(pen, "#fff6e3", 0, -0.88, 0.16);
  } else if (style % 4 === 2) {
    oval(pen, "#e9bd62", 0, -0.38, 0.98, 0.23);
    shape(pen, "#f8d98a", "M-.52 -.42 C-.52 -1.08 .52 -1.08 .52 -.42 Z");
    line(pen, coat, 0.13, "M-.47 -.46 Q0 -.36 .47 -.46");
  }
}

const FLEECE = [
  [-0.62, -0.88, 0.42], [-0.3, -1.2, 0.42], [0.2, -1.22, 0.42], [0.55, -0.9, 0.42],
  [0.22, -0.68, 0.4], [-0.28, -0.66, 0.4], [-1.05, -1.02, 0.17], [0, -0.95, 0.4],
] as const;

export function drawSheep(pen: Pen, { look, phase, pace }: Gait, time: number): void {
  const swing = Math.sin(phase) * Math.min(pace * 5, 1);
  shadow(pen, 1.08);
  if (look.x < 0) pen.scale(-1, 1);
  for (const [leg, x] of [-0.55, -0.28, 0.26, 0.52].entries()) {
    line(pen, "#4b4559", 0.17, `M${x} -.5 l${(leg % 2 ? swing : -swing) * 0.16} .44`);
  }
  pen.translate(0, -Math.abs(swing) * pace * 0.35);
  cloud(pen, "#d9d5e0", FLEECE, 0.03);
  pen.translate(0, -0.08);
  cloud(pen, "#fffdf7", FLEECE, -0.03);
  line(pen, "#e4dfe6", 0.05, "M-.55 -.95 q.12 .16 .28 .04 M-.02 -.7 q.14 .13 .28 0 M-.1 -1.2 q.12 .12 .25 .02");

  // A sheep that stands has its head in the grass.
  const grazing = Math.max(1 - pace * 18, 0);
  pen.translate(0.92, -1.02 + grazing * (0.55 + Math.sin(time * 7) * 0.03));
  pen.rotate(grazing * 0.45);
  oval(pen, "#3d384b", -0.33, -0.1, 0.22, 0.1, -0.5);
  oval(pen, "#3d384b", 0.34, -0.14, 0.2, 0.09, 0.4);
  oval(pen, "#4b4559", 0.04, 0.02, 0.32, 0.39, -0.25);
  cloud(pen, "#fffdf7", [[-0.15, -0.33, 0.17], [0.1, -0.36, 0.17]]);
  cloud(pen, "#fff", [[-0.07, 0, 0.085], [0.19, -0.03, 0.085]]);
  cloud(pen, "#1e1b2b", [[-0.05, 0.01, 0.045], [0.21, -0.02, 0.045]]);
}

export function drawApple(pen: Pen, time: number): void {
  oval(pen, "#fffbd066", 0, 0, 0.85, 0.4);
  shadow(pen, 0.42);
  pen.translate(0, -0.55 - Math.sin(time * 3) * 0.09);
  line(pen, "#6b4226", 0.08, "M0 -.25 q0 -.2 .08 -.3");
  oval(pen, "#2f8f46", 0.26, -0.5, 0.19, 0.09, -0.4);
  shape(pen, "#e63b36", "M0 -.3 C.6 -.62 .62 .5 .1 .42 Q0 .38 -.1 .42 C-.62 .5 -.6 -.62 0 -.3");
  oval(pen, "#ffffffa0", -0.22, -0.1, 0.06, 0.12, 0.4);
}

/** Its origin is its middle. */
export function drawBall(pen: Pen, spin: number): void {
  oval(pen, "#c9780f", 0, 0, BALL_RADIUS + 0.04);
  oval(pen, "#ffd23f", 0, 0, BALL_RADIUS);
  pen.rotate(spin);
  line(pen, "#fffdf0", 0.07, "M-.25 -.29 Q0 0 -.25 .29 M.25 -.29 Q0 0 .25 .29");
  pen.rotate(-spin);
}
