/** The sheep and the apples: shared objects that every player spawns, and whoever is near looks after. */

import type { Id, SpawnOptions } from "neighbourcast";
import { stride } from "./flock.js";
import type { Game, Seen } from "./game.js";
import { distance, type Point } from "./point.js";
import { encodeThing } from "./protocol.js";
import { APPLES_GROW, REACH } from "./rules.js";

const grid = (xs: number[], ys: number[]): Point[] => xs.flatMap((x) => ys.map((y) => ({ x, y })));
const SHEEP = grid([-24, 0, 24], [-7, 7]);
export const APPLES = grid([-36, -12, 12, 36], [-12, 0, 12]);

export class Pasture {
  /** Where to draw each. */
  sheep: { id: Id; at: Point }[] = [];
  apples: Point[] = [];
  picked = 0;
  /** The apples that we have asked for, and had no answer about. */
  private readonly picking = new Set<Id>();

  /** Their keys make sure that there is one of each, however many players do this. */
  constructor(private readonly game: Game) {
    const thing = (kind: "Sheep" | "Apple", at: Point): SpawnOptions => {
      return { at, key: `${at.x},${at.y}`, persistent: true, data: encodeThing({ kind }) };
    };
    const sheep = SHEEP.map((at) => thing("Sheep", at));
    const apples = APPLES.map((at) => ({ ...thing("Apple", at), respawn: APPLES_GROW }));
    // An apple that is still growing back is refused, which is no news.
    void Promise.allSettled([...sheep, ...apples].map((spawn) => game.node.spawn(spawn)));
  }

  advance(seen: readonly Seen[]): void {
    const { node, me } = this.game;
    const players = this.game.players().map((player) => player.at);
    this.sheep = [];
    this.apples = [];
    for (const { object, thing } of seen) {
      const { id, interpolated: at } = object;
      if (thing.kind === "Sheep") {
        this.sheep.push({ id, at });
        if (object.mine) node.update(id, { velocity: stride(id, at, players, node.time()) });
      } else if (thing.kind === "Apple") {
        this.apples.push(at);
        if (distance(at, me.at) <= REACH && !this.picking.has(id)) void this.pick(id);
      }
    }
  }

  private async pick(id: Id): Promise<void> {
    const { game } = this;
    this.picking.add(id);
    const answer = await game.ask("No apple", () => game.node.take(id));
    this.picking.delete(id);
    if (answer?.won) {
      this.picked += 1;
      game.note("You picked up an apple.");
      game.audience.cheer(game.me.id, "+1");
    } else if (answer) {
      game.note(answer.reason === "no_tracker" ? "Apples need the tracker." : "Someone else got that apple.");
    }
  }
}
