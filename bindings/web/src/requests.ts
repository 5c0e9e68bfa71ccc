/** Matches the core's answers with the promises that wait for them. The core bounds their number. */

import { NeighbourcastError } from "./error.js";
import type { Payload } from "./types.js";

export interface Answer {
  /** What it is about: an object, a transaction or a record. */
  id: string;
  refusal?: { reason: string; message: string };
  payload?: Payload;
  value?: unknown;
}

/** The core's names for the events that answer, and what a refusal says. */
const FAILURES = {
  spawned: "the object was not spawned",
  claimed: "the object was not claimed",
  taken: "the object was not taken",
  released: "the object was not released",
  record_read: "the record was not read",
  transacted: "the transaction was not made",
  world_entered: "the world was not entered",
  worlds: "the worlds were not listed",
};
type Kind = keyof typeof FAILURES;

export class Requests {
  readonly #waiting: { kind: string; id: string; settle: (answer: Answer) => void }[] = [];

  answer(kind: Kind, id: string): Promise<Answer> {
    return new Promise((settle) => this.#waiting.push({ kind, id, settle }));
  }

  /** The same, for a request whose refusal is an error. */
  async success(kind: Kind, id = ""): Promise<unknown> {
    const { refusal, value } = await this.answer(kind, id);
    if (refusal) throw new NeighbourcastError(refusal.reason, `${FAILURES[kind]}: ${refusal.message}`);
    return value;
  }

  /** Takes any event, and says whether a promise waited for it. */
  settle(name: string, event: unknown): boolean {
    const answer = event as Answer;
    const index = this.#waiting.findIndex(({ kind, id }) => kind === name && id === answer.id);
    if (index >= 0) this.#waiting.splice(index, 1)[0]?.settle(answer);
    return index >= 0;
  }
}
