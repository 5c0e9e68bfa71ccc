/** Turns what a game passes into what the core reads. Each gives nothing for a value of another type. */

const encoder = new TextEncoder();

export function bytesOf(data: unknown): Uint8Array | undefined {
  if (typeof data === "string") return encoder.encode(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return data instanceof ArrayBuffer ? new Uint8Array(data) : undefined;
}

/** The numbers of an array, or of an object with `x` and `y`, such as a graphics library's vector. */
export function numbersOf(vector: unknown): number[] | undefined {
  if (typeof vector !== "object" || vector === null) return undefined;
  const { x, y, z, w, length } = vector as Record<string, unknown>;
  const isShortList = typeof length === "number" && length <= 4;
  const named = w === undefined ? (z === undefined ? [x, y] : [x, y, z]) : [x, y, z, w];
  const parts = isShortList ? Array.from(vector as ArrayLike<unknown>) : named;
  return parts.every((part) => typeof part === "number") ? parts : undefined;
}
