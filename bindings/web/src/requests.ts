/** Matches the answers about objects with the promises that wait for them. The core bounds their number. */

import { NeighbourcastError } from "./error.js";
import type { Id, Payload } from "./types.js";

export interface Answer {
  id: Id;
  refusal?: { reason: string; message: string };
  payload?: Payload;
}

/** The core's name for the event that answers. */
type Kind = "spawned" | "claimed" | "taken" | "released";

export class Requests {
  readonly #waiting: { kind: string; id: Id; settle: (answer: Answer) => void }[] = [];

  answer(kind: Kind, id: Id): Promise<Answer> {
    return new Promise((settle) => this.#waiting.push({ kind, id: id.toLowerCase(), settle }));
  }

  /** The same, for a request whose refusal is an error. */
  async success(kind: Kind, id: Id): Promise<void> {
    const { refusal } = await this.answer(kind, id);
    if (refusal) throw new NeighbourcastError(refusal.reason, `the object was not ${kind}: ${refusal.message}`);
  }

  /** Takes any event. */
  settle(name: string, event: unknown): void {
    const answer = event as Answer;
    const index = this.#waiting.findIndex(({ kind, id }) => kind === name && id === answer.id);
    if (index >= 0) this.#waiting.splice(index, 1)[0]?.settle(answer);
  }
}
