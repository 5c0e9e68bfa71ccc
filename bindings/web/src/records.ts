/** Makes the objects that a frame reads, from the rows that `wasm/src/records.rs` writes in the same order. */

import type { Interpolated, Neighbour, Payload, Quaternion, SharedObject, Vector } from "./types.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** `bytes` is a view of the core's memory, so it is copied. */
export function payload(bytes: Uint8Array): Payload {
  return { data: decoder.decode(bytes), bytes: bytes.slice() };
}

class Row {
  #next = 0;
  #nextWord = 0;

  constructor(
    private readonly numbers: Float64Array,
    private readonly words: string,
  ) {}

  number(): number {
    return this.numbers[this.#next++] ?? 0;
  }

  flag(): boolean {
    return this.number() !== 0;
  }

  word(): string {
    return this.words.slice(this.#nextWord, (this.#nextWord += this.number()));
  }

  vector(): Vector {
    return { x: this.number(), y: this.number(), z: this.number() };
  }

  quaternion(): Quaternion {
    return [this.number(), this.number(), this.number(), this.number()];
  }

  interpolated(): Interpolated {
    const { x, y, z } = this.vector();
    return { x, y, z, velocity: this.vector(), facing: this.quaternion(), delay: this.number(), pose: this.word() };
  }
}

export function neighbour(numbers: Float64Array, words: string, state: Payload | null): Neighbour {
  const row = new Row(numbers, words);
  const { x, y, z } = row.vector();
  return {
    x,
    y,
    z,
    velocity: row.vector(),
    facing: row.quaternion(),
    interpolated: row.interpolated(),
    id: row.word(),
    pose: row.word(),
    teleports: row.number(),
    smoothed: row.vector(),
    sight: row.number(),
    presence: row.number(),
    delay: row.number(),
    relayed: row.flag(),
    name: row.word(),
    state,
  };
}

export function sharedObject(numbers: Float64Array, words: string, { data, bytes }: Payload): SharedObject {
  const row = new Row(numbers, words);
  const { x, y, z } = row.vector();
  return {
    x,
    y,
    z,
    velocity: row.vector(),
    facing: row.quaternion(),
    interpolated: row.interpolated(),
    id: row.word(),
    pose: row.word(),
    teleports: row.number(),
    mine: row.flag(),
    persistent: row.flag(),
    tied: row.flag(),
    locked: row.flag(),
    owner: row.word(),
    data,
    bytes,
  };
}
