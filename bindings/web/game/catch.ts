/** The game of catch. A ball is a shared object: its holder owns it, and a catch is a claim. */

import { type Id, NeighbourcastError, type Perceived, type PerceptionFilter, type SharedObject } from "neighbourcast";
import { aim, Ball } from "./ball.js";
import type { Game, Player, Seen } from "./game.js";
import { distance, nearest, plus, type Point, times, within, ZERO } from "./point.js";
import { encodeThing, MAX_COUNT, type Thing } from "./protocol.js";
import { BUBBLE, BULLET_TIME, FIELD, REACH, SIGHT } from "./rules.js";

/** A ball as this player's screen has it. */
export type Play = { is: "held"; by: Id } | { is: "flying"; ball: Ball } | { is: "lying"; at: Point };

/** The seconds that it may take to hear from all who are in sight. */
const LINKING = 4;

const perceived = ({ at, inBulletTime }: Player): Perceived => ({
  at,
  bulletTime: { extra: inBulletTime ? BULLET_TIME : 0, radius: BUBBLE },
});

export class Catch {
  readonly balls = new Map<Id, Play>();
  rally = 0;
  bestRally = 0;
  chosen: Id | undefined;
  /** The balls that we have claimed and had no answer about. */
  private readonly grabs = new Set<Id>();
  private isSpawning = false;
  /** The ball that we last made, and until when another that turns up must have been there first. */
  private made: { id: Id; until: number } | undefined;
  private readonly filter: PerceptionFilter;

  constructor(private readonly game: Game) {
    this.filter = game.node.perceptionFilter();
  }

  ballOf(player: Id): Id | undefined {
    return [...this.balls].find(([, play]) => play.is === "held" && play.by === player)?.[0];
  }

  /** Whom a throw would go to: the chosen player if they are in sight, or else the nearest. */
  receiver(): Player | undefined {
    const { me, others } = this.game;
    return others.get(this.chosen ?? "") ?? nearest(others.values(), (other) => distance(other.at, me.at));
  }

  chooseNext(): void {
    const current = this.receiver()?.id ?? "";
    const ids = [...this.game.others.keys()].sort();
    this.chosen = ids.find((id) => id > current) ?? ids[0];
  }

  takeOrThrow(): void {
    const { game } = this;
    const { me } = game;
    const held = this.ballOf(me.id);
    const [play] = this.balls.values();
    if (held) {
      const receiver = this.receiver();
      const at = receiver?.at ?? plus(me.at, times(game.facing, 8));
      this.set(held, { kind: "ThrownBall", ...aim(receiver?.id ?? null, me.at, at, this.rally) }, me.at);
    } else if (play?.is === "held") {
      game.note(`${game.nameOf(play.by)} has the ball.`);
    } else if (play?.is === "lying") {
      game.note("Walk to the ball to pick it up.");
    } else if (!play && !this.isSpawning) {
      this.isSpawning = true;
      const data = encodeThing({ kind: "HeldBall", by: me.id, rally: 0 });
      void game.ask("No ball", () => game.node.spawn({ at: me.at, data, locked: true })).then((id) => {
        this.isSpawning = false;
        if (id) this.made = { id, until: game.node.time() + LINKING };
      });
    }
  }

  /** Moves the balls on, grabs at those in reach, and tells others where ours are. */
  advance(elapsed: number, seen: readonly Seen[]): void {
    const { me, others } = this.game;
    const players = [...others.values()].map((other) => ({ ...perceived(other), id: other.id, delay: other.delay }));
    this.filter.update(elapsed, perceived(me), players);
    const gone = new Set(this.balls.keys());
    for (const { object, thing } of seen) {
      const play = this.read(object, thing);
      if (!play) continue;
      gone.delete(object.id);
      this.balls.set(object.id, play);
      this.fly(object, play, elapsed);
    }
    for (const id of gone) this.balls.delete(id);
    this.dropDouble();
  }

  /** A player who has only just come may take a ball before it has heard of the one in play. */
  private dropDouble(): void {
    const { node, me } = this.game;
    const { made } = this;
    if (!made || node.time() > made.until || this.balls.size < 2 || this.ballOf(me.id) !== made.id) return;
    this.made = undefined;
    this.game.note("There is a ball in play already.");
    void this.game.ask("Two balls", () => node.despawn(made.id));
  }

  /** What an object's data means for this screen, if the object is a ball. */
  private read(object: SharedObject, thing: Thing): Play | undefined {
    const { game } = this;
    const old = this.balls.get(object.id);
    switch (thing.kind) {
      case "HeldBall":
        if (old?.is === "held" && old.by === thing.by) return old;
        this.rally = thing.rally;
        this.bestRally = Math.max(this.bestRally, thing.rally);
        if (thing.rally > 0) {
          game.note(`${game.nameOf(thing.by)} caught the ball. Rally: ${thing.rally}.`);
          game.audience.cheer(thing.by, `Rally ${thing.rally}`);
        }
        return { is: "held", by: thing.by };
      case "ThrownBall": {
        if (old?.is === "flying" && old.ball.thrown.ball === thing.ball) return old;
        if ([thing.from, thing.mark].some((place) => distance(place, game.me.at) > 4 * SIGHT)) return undefined;
        const age = game.others.get(object.owner)?.delay ?? 0;
        return { is: "flying", ball: new Ball(thing, this.filter.flight(age)) };
      }
      case "LyingBall":
        if (old?.is === "flying") {
          this.rally = 0;
          game.note("The ball rolled away. Walk to it to pick it up.");
        }
        return { is: "lying", at: object };
      default:
        return undefined;
    }
  }

  private fly(object: SharedObject, play: Play, elapsed: number): void {
    const { me, node } = this.game;
    let at = me.at;
    let isDown = false;
    if (play.is === "held") {
      isDown = play.by !== me.id || this.game.isAway;
    } else if (play.is === "lying") {
      at = play.at;
      if (distance(at, me.at) <= REACH) void this.grab(object.id, 0);
    } else {
      const { ball } = play;
      ball.advance(elapsed);
      at = ball.drawn();
      isDown = ball.hasRolledAway();
      // Only the receiver decides on a catch, by its own screen.
      const isCaught = ball.thrown.receiver === me.id && ball.passed(me.at);
      if (isCaught) void this.grab(object.id, Math.min(ball.thrown.rally + 1, MAX_COUNT));
    }
    if (!object.mine || this.grabs.has(object.id)) return;
    if (isDown) this.set(object.id, { kind: "LyingBall" }, within(object, FIELD));
    else node.update(object.id, { at });
  }

  /** Of all who grab at once, only one wins. */
  private async grab(id: Id, rally: number): Promise<void> {
    const { game } = this;
    if (this.grabs.has(id) || game.isAway) return;
    this.grabs.add(id);
    const answer = await game.ask("No catch", () => game.node.claim(id));
    this.grabs.delete(id);
    if (answer?.won) this.set(id, { kind: "HeldBall", by: game.me.id, rally }, game.me.at);
  }

  /** Changes a ball, if it is still ours. Nobody can snatch one that is held. */
  private set(id: Id, thing: Thing, at: Point): void {
    const { node } = this.game;
    if (!node.object(id)?.mine) return;
    const changes = { data: encodeThing(thing), locked: thing.kind === "HeldBall", at, velocity: ZERO };
    try {
      node.update(id, changes);
    } catch (error) {
      // Another player's claim is being decided, and the next frame shows how.
      if (!(error instanceof NeighbourcastError && error.code === "full")) throw error;
    }
  }
}
