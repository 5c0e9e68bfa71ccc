import { NeighbourcastError } from "./error.js";

export interface Tracker {
  /** Its WebSocket. */
  url: URL;
  /** The key that it must have, or nothing. */
  pin: string;
}

const MAX_TRACKERS = 16;

/** Reads `join`'s option `tracker`. */
export function trackersOf(given: unknown): Tracker[] {
  const all: unknown[] = Array.isArray(given) ? given : [given ?? servingTracker()];
  if (all.length === 0 || all.length > MAX_TRACKERS) refuse(`give 1 to ${MAX_TRACKERS} trackers`);
  return all.map(trackerOf);
}

function servingTracker(): string {
  const end = location.pathname.lastIndexOf("/play/");
  if (end < 0) refuse("`tracker` is needed, since no tracker serves this page from its /play/");
  return location.origin + location.pathname.slice(0, end);
}

function trackerOf(text: unknown): Tracker {
  const rule = "a tracker is given as ws://HOST:PORT or wss://HOST, with the port of its --http";
  const spelt = typeof text === "string" ? text.trim().replace(/^http/i, "ws") : "";
  if (!/^wss?:\/\//i.test(spelt) || !URL.canParse(spelt)) refuse(rule);
  const { protocol, username, host, pathname } = new URL(spelt);
  const prefix = pathname.replace(/(\/play(\/ws)?)?\/*$/, "");
  return { url: new URL(`${protocol}//${host}${prefix}/play/ws`), pin: username };
}

function refuse(message: string): never {
  throw new NeighbourcastError("input", message);
}
