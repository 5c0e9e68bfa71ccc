/** What players say to each other: the JSON of the terminal game's `protocol.rs`. Chat is plain text. */

import type { Id } from "neighbourcast";
import { isPoint, type Point } from "./point.js";

export interface Throw {
  /** Tells this throw from others. */
  ball: number;
  receiver: Id | null;
  from: Point;
  mark: Point;
  /** The catches so far. The longer the rally, the faster and wilder the throw. */
  rally: number;
}

/** The data of a shared object. */
export type Thing =
  | { kind: "HeldBall"; by: Id; rally: number }
  | ({ kind: "ThrownBall" } & Throw)
  | { kind: "LyingBall" | "Sheep" | "Apple" };

export const MAX_COUNT = 2 ** 32 - 1;

/** In JSON an id is a list of its 16 bytes. */
export const bytesOf = (id: Id): number[] => (id.match(/../g) ?? []).map((pair) => parseInt(pair, 16));

function idOf(bytes: unknown): Id | undefined {
  if (!Array.isArray(bytes) || bytes.length !== 16 || !bytes.every((it) => isCount(it) && it < 256)) return undefined;
  return (bytes as number[]).map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

const isCount = (value: unknown): value is number => typeof value === "number" && value >>> 0 === value;
const fieldsOf = (value: unknown): Record<string, unknown> => Object(value) as Record<string, unknown>;

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function encodeThing(thing: Thing): string {
  if (thing.kind === "HeldBall") return JSON.stringify({ HeldBall: { by: bytesOf(thing.by), rally: thing.rally } });
  if (thing.kind !== "ThrownBall") return JSON.stringify(thing.kind);
  const { ball, receiver, from, mark, rally } = thing;
  return JSON.stringify({ ThrownBall: { ball, receiver: receiver && bytesOf(receiver), from, mark, rally } });
}

/** Any player can write anything, so what is not well formed is no thing at all. */
export function decodeThing(text: string): Thing | undefined {
  const value = parse(text);
  if (value === "LyingBall" || value === "Sheep" || value === "Apple") return { kind: value };
  const held = fieldsOf(fieldsOf(value).HeldBall);
  const by = idOf(held.by);
  if (by && isCount(held.rally)) return { kind: "HeldBall", by, rally: held.rally };
  const { ball, receiver: bytes, from, mark, rally } = fieldsOf(fieldsOf(value).ThrownBall);
  const receiver = bytes === null ? null : idOf(bytes);
  if (!isCount(ball) || receiver === undefined || !isPoint(from) || !isPoint(mark) || !isCount(rally)) return undefined;
  return { kind: "ThrownBall", ball, receiver, from, mark, rally };
}

export const encodeState = (inBulletTime: boolean): string => JSON.stringify({ in_bullet_time: inBulletTime });
export const isInBulletTime = (state: string): boolean => fieldsOf(parse(state)).in_bullet_time === true;
