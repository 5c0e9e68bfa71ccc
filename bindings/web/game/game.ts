/** The player, and what it hears of the others. Nothing here touches the page. */

import { type Id, NeighbourcastError, type Node, type SharedObject } from "neighbourcast";
import { Catch } from "./catch.js";
import { Pasture } from "./pasture.js";
import { capped, distance, length, minus, plus, type Point, times, within, ZERO } from "./point.js";
import { decodeThing, encodeState, isInBulletTime, type Thing } from "./protocol.js";
import {
  BULLET_TIME_LASTS,
  BULLET_TIME_RECHARGES,
  EARSHOT,
  FIELD,
  LONGEST_DELAY,
  MAX_CHAT,
  WALKING_SPEED,
} from "./rules.js";

const MAX_SAID = 64;

export interface Player {
  id: Id;
  name: string;
  /** Where they truly were `delay` ago. Drawing the past makes a catch happen where the catcher stands. */
  at: Point;
  delay: number;
  inBulletTime: boolean;
}

/** An object in sight, and what its data says that it is. */
export interface Seen {
  object: SharedObject;
  thing: Thing;
}

/** Whoever shows what happens. */
export interface Audience {
  note(news: string): void;
  speak(speaker: Pick<Player, "id" | "name">, text: string): void;
  cheer(player: Id, text: string): void;
}

export class Game {
  readonly me: Player;
  others = new Map<Id, Player>();
  readonly catch: Catch;
  readonly pasture: Pasture;
  /** The way that keys or a thumb push the player, at most 1 long. */
  steering = ZERO;
  /** The place that was clicked, until the player is there or steers. */
  goal: Point | undefined;
  facing: Point = { x: 1, y: 0 };
  /** Whether nobody is looking at the page, so that the player lets go of the ball. */
  isAway = false;
  private sinceBulletTime = Infinity;
  /** What the player has lately said, by the number of its message. */
  private readonly said = new Map<number, string>();

  constructor(
    readonly node: Node,
    name: string,
    at: Point,
    readonly audience: Audience,
  ) {
    this.me = { id: node.id, name, at, delay: 0, inBulletTime: false };
    this.catch = new Catch(this);
    this.pasture = new Pasture(this);
    node.on("entered", ({ name }) => this.note(`${isolated(name)} came into sight.`));
    node.on("left", ({ name, reason }) => {
      this.note(`${isolated(name)} ${reason === "out_of_sight" ? "went out of sight" : "left"}.`);
    });
    node.on("send_failed", ({ message }) => {
      const text = this.said.get(message);
      if (text !== undefined) this.note(`Not everybody heard: ${isolated(text)}`);
    });
    node.on("message", ({ from, data }) => {
      const name = node.view().find((peer) => peer.id === from)?.name ?? "Someone";
      audience.speak({ id: from, name }, [...data].slice(0, MAX_CHAT).join(""));
    });
  }

  players(): Player[] {
    return [this.me, ...this.others.values()];
  }

  nameOf(player: Id): string {
    return player === this.me.id ? "You" : isolated(this.others.get(player)?.name ?? "Someone");
  }

  /** How long until bullet time can be used again. */
  recharge(): number {
    return Math.max(BULLET_TIME_RECHARGES - this.sinceBulletTime, 0);
  }

  startBulletTime(): void {
    if (this.recharge() === 0) this.sinceBulletTime = 0;
  }

  say(text: string): void {
    this.audience.speak(this.me, text);
    if (![...this.others.values()].some((other) => distance(other.at, this.me.at) <= EARSHOT)) {
      this.note("Nobody is within earshot.");
    }
    void this.ask("Not sent", () => this.said.set(this.node.cast(text, { radius: EARSHOT }), text));
    for (const message of [...this.said.keys()].slice(0, -MAX_SAID)) this.said.delete(message);
  }

  note(news: string): void {
    this.audience.note(news);
  }

  /** Makes a call that the node may refuse, and tells the player if it does. */
  async ask<T>(failure: string, call: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof NeighbourcastError)) throw error;
      this.note(`${failure}: ${error.message}.`);
      return undefined;
    }
  }

  advance(elapsed: number): void {
    const { node, me } = this;
    this.walk(elapsed);
    if (me.inBulletTime !== this.sinceBulletTime < BULLET_TIME_LASTS) {
      me.inBulletTime = !me.inBulletTime;
      node.setState(encodeState(me.inBulletTime));
    }
    this.sinceBulletTime += elapsed;

    this.others = new Map();
    for (const { id, name, interpolated: at, state } of node.view()) {
      const inBulletTime = state !== null && isInBulletTime(state.data);
      this.others.set(id, { id, name, at, delay: Math.min(at.delay, LONGEST_DELAY), inBulletTime });
    }
    const seen = node.objects().flatMap((object) => {
      const thing = decodeThing(object.data);
      return thing ? [{ object, thing }] : [];
    });
    this.pasture.advance(seen);
    this.catch.advance(elapsed, seen);
  }

  private walk(elapsed: number): void {
    const { me } = this;
    if (length(this.steering) > 0 || (this.goal && distance(this.goal, me.at) < 1e-6)) this.goal = undefined;
    // A page that was frozen must not wake with a leap.
    const stride = WALKING_SPEED * Math.min(elapsed, 0.25);
    const step = this.goal ? capped(minus(this.goal, me.at), stride) : times(this.steering, stride);
    if (length(step) > 0) this.facing = times(step, 1 / length(step));
    me.at = within(plus(me.at, step), FIELD);
    this.node.move(me.at);
  }
}

/** Keeps a right-to-left name from turning the sentence around it. */
const isolated = (name: string): string => `\u2068${name.replace(/[\u2066-\u2069]/g, "")}\u2069`;
