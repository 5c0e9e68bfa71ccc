/** What the link asks for, and what the tab remembers over a reload. */

import type { JoinOptions } from "neighbourcast";
import { isPoint, type Point, within } from "./point.js";
import { FIELD, SIGHT, WORLD } from "./rules.js";

export interface Visit {
  name: string;
  secret: string;
  ticket: string;
  at: Point;
  apples: number;
  bestRally: number;
  /** Whether a reload joins without asking. */
  isPlaying: boolean;
}

/** The part after `#` is never sent to a server, so it is the better place for a secret. */
const asked = (name: string): string | undefined =>
  new URLSearchParams(location.hash.slice(1)).get(name) ?? new URLSearchParams(location.search).get(name) ?? undefined;

const tracker = asked("tracker");
const world = asked("world") ?? WORLD;
/** A link to another tracker must not be given this one's secret. */
const VISIT = `catch ${JSON.stringify([location.pathname, tracker, world])}`;
const NAME = "catch name";

/** A browser can be set to refuse storage, and the game goes on without it. */
function stored<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

export function recall(): Visit {
  const saved = Object(stored((): unknown => JSON.parse(sessionStorage.getItem(VISIT) ?? ""))) as Partial<Visit>;
  const [x, y] = asked("at")?.split(",").map(Number) ?? [];
  // Within earshot of all others who start so.
  const nearTheMiddle = { x: Math.random() * 8 - 4, y: Math.random() * 4 - 2 };
  return {
    name: saved.name ?? stored(() => localStorage.getItem(NAME)) ?? "",
    secret: asked("secret") ?? saved.secret ?? "",
    ticket: asked("ticket") ?? saved.ticket ?? "",
    at: within([saved.at, { x, y }].find(isPoint) ?? nearTheMiddle, FIELD),
    apples: saved.apples ?? 0,
    bestRally: saved.bestRally ?? 0,
    isPlaying: saved.isPlaying ?? false,
  };
}

export function remember(visit: Visit): void {
  stored(() => sessionStorage.setItem(VISIT, JSON.stringify(visit)));
  stored(() => localStorage.setItem(NAME, visit.name));
}

export function joinOptions({ name, at, secret, ticket }: Visit): JoinOptions {
  return { tracker, world, name, at, sight: SIGHT, secret: secret || undefined, ticket: ticket || undefined };
}
