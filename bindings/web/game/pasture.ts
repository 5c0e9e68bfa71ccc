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
const BASKET = "player/apples";

export class Pasture {
  /** Where to draw each. */
  sheep: { id: Id; at: Point }[] = [];
  apples: Point[] = [];
  /** The apples in the player's record. */
  picked = 0;
  /** That record's version; none until it has been read, and while an apple is being picked. */
  private basket: number | undefined;

  /** Their keys make sure that there is one of each, however many players do this. */
  constructor(private readonly game: Game) {
    const thing = (kind: "Sheep" | "Apple", at: Point): SpawnOptions => {
      return { at, key: `${at.x},${at.y}`, persistent: true, data: encodeThing({ kind }) };
    };
    const sheep = SHEEP.map((at) => thing("Sheep", at));
    const apples = APPLES.map((at) => ({ ...thing("Apple", at), respawn: APPLES_GROW }));
    // An apple that is still growing back is refused, which is no news.
    void Promise.allSettled([...sheep, ...apples].map((spawn) => game.node.spawn(spawn)));
    game.node.on("tracker_back", () => void this.count());
    void this.count();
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
        if (distance(at, me.at) <= REACH && this.basket !== undefined) void this.pick(id, this.basket);
      }
    }
  }

  private async count(): Promise<void> {
    const record = await this.game.ask("Your apples are not counted", () => this.game.node.get(BASKET));
    if (!record) return;
    this.picked = Number(record.data);
    this.basket = record.version;
  }

  /** The apple leaves the world and enters the record in one step, so it is never lost or doubled. */
  private async pick(object: Id, ifVersion: number): Promise<void> {
    const { game } = this;
    this.basket = undefined;
    const changes = [{ object, remove: true }, { record: BASKET, ifVersion, data: String(this.picked + 1) }];
    const answer = await game.ask("No apple", () => game.node.transact(changes));
    if (answer?.won) {
      this.picked += 1;
      game.note("You picked up an apple.");
      game.audience.cheer(game.me.id, "+1");
    } else if (answer) {
      game.note(answer.reason === "no_tracker" ? "Apples need the tracker." : "Someone else got that apple.");
    }
    await this.count();
  }
}
