/** What the link asks for, and what the tab remembers over a reload. */

import type { JoinOptions } from "neighbourcast";
import { isPoint, type Point, within } from "./point.js";
import { FIELD, SIGHT, WORLD } from "./rules.js";

export interface Visit {
  name: string;
  secret: string;
  ticket: string;
  /** The secret and the ticket of the link. While they stay the same, what was typed since outranks them. */
  linked: string;
  at: Point;
  bestRally: number;
  /** Whether a reload joins without asking. */
  isPlaying: boolean;
}

/** The part after `#` is never sent to a server, so it is the better place for a secret. */
function asked(name: string): string | undefined {
  // A secret in Base64 holds plus signs, which stand for themselves there.
  const read = (part: string): string | null => new URLSearchParams(name === "secret" ? part.replaceAll("+", "%2B") : part).get(name);
  return read(location.hash.slice(1)) ?? read(location.search) ?? undefined;
}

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
  const linked = JSON.stringify([asked("secret"), asked("ticket")]);
  const credential = (kind: "secret" | "ticket"): string => (saved.linked === linked ? undefined : asked(kind)) ?? saved[kind] ?? "";
  return {
    name: saved.name ?? stored(() => localStorage.getItem(NAME)) ?? "",
    secret: credential("secret"),
    ticket: credential("ticket"),
    linked,
    at: within([saved.at, { x, y }].find(isPoint) ?? nearTheMiddle, FIELD),
    bestRally: saved.bestRally ?? 0,
    isPlaying: saved.isPlaying ?? false,
  };
}

export function remember(visit: Visit): void {
  stored(() => sessionStorage.setItem(VISIT, JSON.stringify(visit)));
  stored(() => localStorage.setItem(NAME, visit.name));
}

/** One name is one player in this browser, and so finds its apples again on another day. */
function keyOf(name: string): Uint8Array | undefined {
  return stored(() => {
    const item = `${VISIT} key ${name}`;
    const bytes = localStorage.getItem(item) ?? crypto.getRandomValues(new Uint8Array(32)).join();
    localStorage.setItem(item, bytes);
    return Uint8Array.from(bytes.split(","), Number);
  });
}

export function joinOptions({ name, at, secret, ticket }: Visit): JoinOptions {
  return { tracker, world, name, key: keyOf(name), at, sight: SIGHT, secret: secret || undefined, ticket: ticket || undefined };
}
