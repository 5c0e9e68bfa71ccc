// @ts-check
// How the zones differ from one frame to the next.

/**
 * @typedef {import("./model.js").Frame} Frame
 * @typedef {import("./model.js").Zone} Zone
 * @typedef {{kind: "split" | "merge" | "owner", rect: import("./model.js").Rect, zones: number, at: number}} ZoneChange
 *   `zones` counts those that it befell.
 */

/**
 * @param {Frame} before
 * @param {Frame} after
 * @param {number} at
 * @returns {ZoneChange[]}
 */
export function zoneChanges(before, after, at) {
  // A tracker that has restarted has new zones, and not changed ones.
  if (before.epoch === after.epoch || before.started !== after.started) return [];
  /** @type {(frame: Frame) => Map<string, Zone>} */
  const index = (frame) => new Map(frame.zones.map((zone) => [JSON.stringify([zone.rect, zone.heights]), zone]));
  /** @type {(frame: Frame, zone: Zone) => string | undefined} */
  const owner = (frame, zone) => (zone.shard === null ? undefined : frame.shards[zone.shard].id);
  const [old, current] = [index(before), index(after)];
  const gone = [...old].filter(([key]) => !current.has(key)).map(([, zone]) => zone);
  const come = [...current].filter(([key]) => !old.has(key)).map(([, zone]) => zone);
  /** @type {ZoneChange[]} */
  const changes = [];
  for (const zone of gone) {
    if (come.some((part) => holds(zone, part))) changes.push({ kind: "split", rect: zone.rect, zones: 1, at });
  }
  for (const zone of come) {
    const zones = gone.filter((part) => holds(zone, part)).length;
    if (zones > 0) changes.push({ kind: "merge", rect: zone.rect, zones, at });
  }
  for (const [key, zone] of current) {
    const was = old.get(key);
    const passed = was && was.shard !== null && zone.shard !== null;
    if (passed && owner(before, was) !== owner(after, zone)) changes.push({ kind: "owner", rect: zone.rect, zones: 1, at });
  }
  return changes;
}

/** @param {Zone} outer @param {Zone} inner */
function holds({ rect: { min, max }, heights = [0, 0] }, { rect, heights: [low, high] = [0, 0] }) {
  const isOver = min.x <= rect.min.x && min.y <= rect.min.y && max.x >= rect.max.x && max.y >= rect.max.y;
  return isOver && heights[0] <= low && heights[1] >= high;
}
