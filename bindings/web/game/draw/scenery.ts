/** What never moves: grass, flowers, the fence and trees. It is the same on every screen, and stops nobody. */

import { APPLES } from "../pasture.js";
import type { Point } from "../point.js";
import { FIELD } from "../rules.js";
import { TILT } from "./camera.js";
import { cloud, type Disc, line, oval, type Pen, pick, shadow, shape, TURN } from "./pen.js";

export interface Prop {
  at: Point;
  /** How far from `at` its drawing reaches, at most. */
  radius: number;
  draw(pen: Pen): void;
}

export const WOODLAND = "#6db35f";
export const FENCE = { x: FIELD.x + 1.4, y: FIELD.y + 1.4 };
/** Each apple lies before a tree. */
export const ORCHARD = APPLES.map(({ x, y }) => ({ x: x - 1.3, y: y - 1.2 }));

const CROWN: Disc[] = [[-1.15, -2.7, 1], [1.15, -2.75, 1], [0, -2.55, 1], [-0.55, -3.65, 1.1], [0.6, -3.7, 1]];
const FRUIT: Disc[] = [[-1.1, -2.2, 0.17], [0.2, -2.9, 0.17], [1.35, -2.5, 0.17], [0.9, -3.45, 0.17]];
const LEAVES = [
  ["#2f7d4b", "#41995a", "#62b56a"],
  ["#2a6f4e", "#37885a", "#52a368"],
  ["#4a8a3c", "#63a746", "#86c25a"],
] as const;

export function drawTree(pen: Pen, kind: number, hasFruit: boolean): void {
  const [dark, middle, light] = pick(LEAVES, kind);
  shape(pen, "#8a5a3a", "M-.48 .05 Q-.22 -.5 -.26 -2 H.26 Q.22 -.5 .48 .05 Q0 .22 -.48 .05");
  shape(pen, "#6f452d", "M.1 .13 Q.1 -.9 -.25 -1.3 V-2 H.26 Q.22 -.5 .48 .05 Z");
  cloud(pen, dark, CROWN);
  pen.translate(-0.08, -0.2);
  cloud(pen, middle, CROWN, -0.17);
  cloud(pen, light, [[-0.75, -3.8, 0.55], [-0.15, -3.95, 0.42], [-1.35, -2.85, 0.38], [0.75, -3.85, 0.3]]);
  if (hasFruit) cloud(pen, "#f0524a", FRUIT);
}

let seed = 7;
function random(least: number, most: number): number {
  seed = (seed * 48271) % 2147483647;
  return least + ((most - least) * seed) / 2147483647;
}

const scatter = (count: number, reach: Point): Point[] =>
  Array.from({ length: count }, () => ({ x: random(-reach.x, reach.x), y: random(-reach.y, reach.y) }));
const beyondFence = ({ x, y }: Point): number => Math.max(Math.abs(x) - FENCE.x, Math.abs(y) - FENCE.y);
/** Where the footpath is at each `x`. */
const pathAt = (x: number): number => 5.5 * Math.sin(x / 7.6) * Math.tanh(Math.abs(x) / 7);
const isGrass = ({ x, y }: Point): boolean => Math.abs(y - pathAt(x)) > 1.9 && Math.hypot(x, y) > 5.2;

function drawLawn(pen: Pen): void {
  pen.scale(1, TILT);
  pen.fillStyle = "#92d06d";
  pen.fillRect(-FENCE.x, -FENCE.y, 2 * FENCE.x, 2 * FENCE.y);
  pen.fillStyle = "#9ad574";
  for (let x = -38; x < 38; x += 8) pen.fillRect(x, -FENCE.y, 4, 2 * FENCE.y);
}

function drawPath(pen: Pen): void {
  pen.scale(1, TILT);
  const path = `M${Array.from({ length: 161 }, (_, step) => `${step / 2 - 40} ${pathAt(step / 2 - 40)}`).join(" ")}`;
  for (const [colour, grown] of [["#b9d47e", 0.28], ["#ecdba6", 0]] as const) {
    line(pen, colour, 2 * (0.95 + grown), path);
    oval(pen, colour, 0, 0, 4.4 + grown);
  }
  line(pen, "#f7edc8", 0.16, "M-3.2 0 a3.2 3.2 0 1 0 6.4 0 a3.2 3.2 0 1 0 -6.4 0");
}

function tuft(at: Point): Prop {
  const colour = beyondFence(at) > 0 ? "#569c52" : pick(["#74ba59", "#7fc260", "#b4e389"], random(0, 3));
  return { at, radius: 1, draw: (pen) => line(pen, colour, 0.08, "M-.13 0 l-.12 -.24 M0 0 v-.36 M.13 0 l.13 -.26") };
}

function flowerBed(middle: Point): Prop[] {
  const colour = pick(["#fffdf5", "#fffdf5", "#ffe066", "#ffb3cf", "#c3b5ff"], random(0, 5));
  const petals = [0, 0.2, 0.4, 0.6, 0.8].map((part): Disc => {
    return [Math.sin(part * TURN) * 0.12, Math.cos(part * TURN) * 0.11 - 0.3, 0.085];
  });
  const draw = (pen: Pen): void => {
    line(pen, "#5ba64f", 0.06, "M0 0 v-.3");
    cloud(pen, colour, petals);
    oval(pen, "#f5a623", 0, -0.3, 0.06);
  };
  const places = scatter(random(2, 7), { x: 1.3, y: 1 }).map(({ x, y }) => ({ x: middle.x + x, y: middle.y + y }));
  return places.filter(isGrass).map((at) => ({ at, radius: 1, draw }));
}

function pebble({ x, y }: Point): Prop {
  const size = random(0.06, 0.15);
  return { at: { x, y: pathAt(x) + y }, radius: 1, draw: (pen) => oval(pen, "#d6c08a", 0, 0, size * 1.4, size) };
}

function fence(): Prop[] {
  const post = (at: Point, next: Point): Prop => ({
    at,
    radius: 4,
    draw(pen) {
      shadow(pen, 0.32);
      const rails = [-0.4, -0.85].map((y) => `M0 ${y} l${next.x} ${next.y * TILT}`).join("");
      line(pen, "#c79a63", 0.17, rails);
      line(pen, "#a5754a", 0.32, "M0 -.1 V-1.05");
      oval(pen, "#dcb683", 0, -1.1, 0.16, 0.11);
    },
  });
  const [across, down] = [FENCE.x / 16, FENCE.y / 9];
  return [-1, 1].flatMap((side) => [
    ...Array.from({ length: 32 }, (_, n) => post({ x: n * across - FENCE.x, y: side * FENCE.y }, { x: across, y: 0 })),
    ...Array.from({ length: 18 }, (_, n) => post({ x: side * FENCE.x, y: n * down - FENCE.y }, { x: 0, y: down })),
    post({ x: side * FENCE.x, y: FENCE.y }, { x: 0, y: 0 }),
  ]);
}

function wood(): Prop[] {
  const spots = Array.from({ length: 30 * 22 }, (_, n) => ({
    x: ((n % 30) - 14.5) * 4.2 + random(-1.3, 1.3),
    y: (Math.floor(n / 30) - 10.5) * 4.2 + random(-1.3, 1.3),
  }));
  // Those to the south stand back, so that their crowns do not reach over the field.
  return spots.filter((at) => beyondFence(at) > (at.y > FENCE.y ? 7 : 2.6)).map((at) => {
    const [size, kind] = [random(0.85, 1.2), random(0, 3)];
    const draw = (pen: Pen): void => {
      pen.scale(size, size);
      shadow(pen, 2);
      drawTree(pen, kind, false);
    };
    return { at, radius: 7, draw };
  });
}

const LAND = { x: 56, y: 36 };

/** In the order in which they are drawn. */
export const PROPS: readonly Prop[] = [
  ...[drawLawn, drawPath].map((draw) => ({ at: { x: 0, y: 0 }, radius: FENCE.x + 1, draw })),
  ...scatter(170, { x: FIELD.x, y: 0.7 }).map(pebble),
  ...scatter(1700, LAND).filter(isGrass).map(tuft),
  ...scatter(150, LAND).flatMap(flowerBed),
  ...ORCHARD.map((at) => ({ at, radius: 3, draw: (pen: Pen) => shadow(pen, 2.1) })),
  ...[...fence(), ...wood()].sort((a, b) => a.at.y - b.at.y),
];
