/** Places and directions on the ground. */

export interface Point {
  readonly x: number;
  readonly y: number;
}

export const ZERO: Point = { x: 0, y: 0 };

export const plus = (a: Point, b: Point): Point => ({ x: a.x + b.x, y: a.y + b.y });
export const minus = (a: Point, b: Point): Point => ({ x: a.x - b.x, y: a.y - b.y });
export const times = (a: Point, factor: number): Point => ({ x: a.x * factor, y: a.y * factor });
export const dot = (a: Point, b: Point): number => a.x * b.x + a.y * b.y;
export const length = (a: Point): number => Math.hypot(a.x, a.y);
export const distance = (a: Point, b: Point): number => length(minus(a, b));
export const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);

/** The same direction, at most `most` long. */
export const capped = (a: Point, most: number): Point => (length(a) > most ? times(a, most / length(a)) : a);

/** The nearest place that is at most `reach` from the origin, either way. */
export const within = (a: Point, reach: Point): Point => ({
  x: clamp(a.x, -reach.x, reach.x),
  y: clamp(a.y, -reach.y, reach.y),
});

export function nearest<T>(things: Iterable<T>, distanceOf: (thing: T) => number): T | undefined {
  return [...things].sort((a, b) => distanceOf(a) - distanceOf(b))[0];
}

export function isPoint(value: unknown): value is Point {
  const { x, y } = Object(value) as Record<string, unknown>;
  return Number.isFinite(x) && Number.isFinite(y);
}
