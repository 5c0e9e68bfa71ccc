/** Draws a frame: the ground, the marks on it, and all that stands, from the back to the front. */

import type { Id } from "neighbourcast";
import type { Ball } from "../ball.js";
import type { Game } from "../game.js";
import { clamp, distance, length, minus, plus, type Point, times } from "../point.js";
import { BUBBLE, EARSHOT, OVERSHOOT, REACH, WALKING_SPEED } from "../rules.js";
import { Camera, TILT } from "./camera.js";
import { BALL_RADIUS, drawApple, drawBall, drawPlayer, drawSheep, type Gait } from "./figures.js";
import { Ground } from "./ground.js";
import { drawMap } from "./map.js";
import { line, oval, type Pen, penOf, shadow, TURN } from "./pen.js";
import { drawTree, ORCHARD, type Prop } from "./scenery.js";

/** A larger screen is drawn coarser than its own pixels, to keep the frames smooth. */
const MAX_PIXELS = 6e6;

export class Scene {
  readonly camera = new Camera();
  private readonly pen: Pen;
  private readonly map: Pen;
  private readonly ground = new Ground();
  private gaits = new Map<Id, Gait>();
  /** The device's pixels in one of CSS. */
  private density = 1;
  private time = 0;
  private repaint = (): void => undefined;

  constructor(canvas: HTMLCanvasElement, map: HTMLCanvasElement) {
    this.pen = penOf(canvas, false);
    this.map = penOf(map);
    const resize = (): void => {
      const size = { x: Math.max(canvas.clientWidth, 1), y: Math.max(canvas.clientHeight, 1) };
      this.density = Math.min(devicePixelRatio, Math.sqrt(MAX_PIXELS / (size.x * size.y)));
      canvas.width = Math.round(size.x * this.density);
      canvas.height = Math.round(size.y * this.density);
      this.camera.resize(size);
      this.repaint();
    };
    new ResizeObserver(resize).observe(canvas);
    resize();
  }

  /** Shows the empty field around `place`, until a game is drawn. */
  rest(place: Point): void {
    this.repaint = () => {
      this.camera.follow(place, Infinity);
      this.paint([], trees([]));
    };
    this.repaint();
  }

  draw(game: Game, elapsed: number, showsEarshot: boolean): void {
    this.repaint = () => this.draw(game, 0, showsEarshot);
    this.time += elapsed;
    this.camera.follow(game.me.at, elapsed);
    const { time } = this;
    const gaits = new Map<Id, Gait>();
    const gaitOf = (id: Id, at: Point): Gait => {
      const gait = stepped(this.gaits.get(id), at, elapsed);
      gaits.set(id, gait);
      return gait;
    };
    const figure = (at: Point, draw: Prop["draw"]): Prop => ({ at, radius: 6, draw });
    const figures = [
      ...game.players().map(({ id, at }) => {
        const gait = gaitOf(id, at);
        return figure(at, (pen) => drawPlayer(pen, id, gait, time, game.catch.ballOf(id) !== undefined));
      }),
      ...game.pasture.sheep.map(({ id, at }) => {
        const gait = gaitOf(id, at);
        return figure(at, (pen) => drawSheep(pen, gait, time));
      }),
      ...game.pasture.apples.map((at) => figure(at, (pen) => drawApple(pen, time + at.x + at.y))),
    ];
    for (const play of game.catch.balls.values()) {
      if (play.is === "flying") figures.push(figure(play.ball.drawn(), (pen) => drawFlight(pen, play.ball)));
      if (play.is === "lying") figures.push(figure(play.at, drawLyingBall));
    }
    this.gaits = gaits;
    this.paint(marks(game, time, showsEarshot), [...figures, ...trees(figures)]);
    drawMap(this.map, game);
  }

  private paint(flat: Prop[], standing: Prop[]): void {
    const { pen, camera } = this;
    const scale = camera.scale * this.density;
    // On whole pixels, the tiles stay sharp and have no seams.
    const { x, y } = times(camera.pixelOf({ x: 0, y: 0 }), this.density);
    const origin = { x: Math.round(x), y: Math.round(y) };
    this.ground.draw(pen, origin, scale);
    for (const prop of [...flat, ...standing.sort((a, b) => a.at.y - b.at.y)]) {
      if (!camera.shows(prop.at, prop.radius)) continue;
      pen.save();
      pen.setTransform(scale, 0, 0, scale, origin.x + prop.at.x * scale, origin.y + prop.at.y * TILT * scale);
      prop.draw(pen);
      pen.restore();
    }
  }
}

/** Legs and eyes follow from how a figure has moved, so they cost no traffic. */
function stepped(gait: Gait | undefined, at: Point, elapsed: number): Gait {
  if (!gait || elapsed <= 0) return gait ?? { at, look: { x: 0, y: 1 }, phase: 0, pace: 0 };
  const step = minus(at, gait.at);
  const speed = Math.min(length(step) / elapsed, WALKING_SPEED);
  const ease = 1 - Math.exp(-14 * elapsed);
  const heading = speed > 0.3 ? times(step, 1 / length(step)) : gait.look;
  return {
    at,
    look: plus(gait.look, times(minus(heading, gait.look), ease)),
    phase: gait.phase + (7 + speed) * elapsed,
    pace: gait.pace + (speed / WALKING_SPEED - gait.pace) * ease,
  };
}

/** A tree fades as anything goes behind it. */
function trees(figures: readonly Prop[]): Prop[] {
  return ORCHARD.map((at) => {
    const behind = { x: at.x, y: at.y - 2.8 };
    const clearance = Math.min(...figures.map((figure) => distance(figure.at, behind)));
    const draw = (pen: Pen): void => {
      pen.globalAlpha = clamp(clearance - 2.2, 0.35, 1);
      drawTree(pen, 0, true);
    };
    return { at, radius: 6, draw };
  });
}

function ring(at: Point, radius: number, colour: string, fill: string, turned?: number): Prop {
  const draw = (pen: Pen): void => {
    oval(pen, fill, 0, 0, radius, radius * TILT);
    if (turned !== undefined) {
      const dash = (TURN * radius * 0.9) / Math.round(radius * 7) / 2;
      pen.setLineDash([dash, dash]);
      pen.lineDashOffset = -turned;
    }
    pen.strokeStyle = colour;
    pen.lineWidth = 0.12;
    pen.lineCap = "round";
    pen.stroke();
  };
  return { at, radius, draw };
}

function marks(game: Game, time: number, showsEarshot: boolean): Prop[] {
  const slowed = game.players().filter((player) => player.inBulletTime);
  const ripple = (time / 2) % 1;
  const marks = slowed.flatMap(({ at }) => [
    ring(at, BUBBLE, "#d5f7ff", "#58c4ff55"),
    ring(at, BUBBLE * ripple, `rgb(255 255 255 / ${(0.6 * (1 - ripple)).toFixed(2)})`, "#0000"),
  ]);
  if (showsEarshot) marks.push(ring(game.me.at, EARSHOT, "#fff", "#ffffff24", time / 2));
  if (game.goal) marks.push(ring(game.goal, 0.5, "#fff", "#ffffff40"));
  const receiver = game.catch.ballOf(game.me.id) && game.catch.receiver();
  if (receiver) marks.push(ring(receiver.at, REACH, "#f59b14", "#ffd23f40", time));
  for (const play of game.catch.balls.values()) {
    if (play.is === "lying") marks.push(ring(play.at, 1 + 0.12 * Math.sin(time * 5), "#fff", "#ffd23f55"));
    if (play.is !== "flying") continue;
    const at = play.ball.thrown.mark;
    const draw = (pen: Pen): void => line(pen, "#e8731a", 0.2, "M-.4 -.32 L.4 .32 M.4 -.32 L-.4 .32");
    marks.push(ring(at, REACH, "#e8731a", "#ffffff55"), { at, radius: 1, draw });
  }
  return marks;
}

/** The rules know no height. This one arcs from hand to hand, and then bounces out. */
function heightOf(ball: Ball, place: Point): number {
  const [flown, hands] = [distance(place, ball.thrown.from), 0.6];
  const part = flown / Math.max(ball.range, 0.01);
  if (part < 1) return hands + 4 * part * (1 - part) * Math.min(ball.range / 5, 3);
  const rolled = Math.min((flown - ball.range) / OVERSHOOT, 1);
  return hands * (1 - rolled) * Math.abs(Math.cos(rolled * 3.5 * Math.PI));
}

function drawFlight(pen: Pen, ball: Ball): void {
  const at = ball.drawn();
  shadow(pen, BALL_RADIUS);
  pen.translate(0, -BALL_RADIUS);
  for (let back = 8; back > 0; back--) {
    const place = ball.drawn(back * 0.022);
    const { x, y } = minus(place, at);
    oval(pen, "#fff8cf70", x, y * TILT - heightOf(ball, place), BALL_RADIUS * (1 - back / 10));
  }
  pen.translate(0, -heightOf(ball, at));
  drawBall(pen, at.x + at.y);
}

function drawLyingBall(pen: Pen): void {
  shadow(pen, BALL_RADIUS + 0.05);
  pen.translate(0, -BALL_RADIUS);
  drawBall(pen, 0.4);
}
