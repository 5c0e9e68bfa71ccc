/** The few shapes of which everything is drawn. A thing's origin is where it stands, and up is negative. */

export type Pen = CanvasRenderingContext2D;

export const TURN = 2 * Math.PI;
export const INK = "#33304a";

export function penOf(canvas: HTMLCanvasElement, alpha = true): Pen {
  const pen = canvas.getContext("2d", { alpha });
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}

export function oval(pen: Pen, colour: string, x: number, y: number, rx: number, ry = rx, angle = 0): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, angle, 0, TURN);
  pen.fill();
}

export type Disc = readonly [x: number, y: number, radius: number];

/** Fills discs as one shape. */
export function cloud(pen: Pen, colour: string, discs: readonly Disc[], grown = 0): void {
  pen.fillStyle = colour;
  pen.beginPath();
  for (const [x, y, radius] of discs) {
    pen.moveTo(x, y);
    pen.arc(x, y, radius + grown, 0, TURN);
  }
  pen.fill();
}

/** Strokes an SVG path, with round ends. */
export function line(pen: Pen, colour: string, width: number, path: string): void {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.lineCap = pen.lineJoin = "round";
  pen.stroke(new Path2D(path));
}

/** Fills an SVG path. */
export function shape(pen: Pen, colour: string, path: string): void {
  pen.fillStyle = colour;
  pen.fill(new Path2D(path));
}

export function shadow(pen: Pen, radius: number): void {
  oval(pen, "#1d4a3038", 0, 0, radius, radius * 0.38);
}

export function pick<T extends readonly [unknown, ...unknown[]]>(choices: T, index: number): T[number] {
  return choices[Math.floor(index) % choices.length];
}
