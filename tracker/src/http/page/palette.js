// @ts-check

export const GROUND = "#080c18";
export const REPAIR = "#ffc247";
export const TEXT = "#e6ebf7";
export const QUIET = "#8e9bbd";

// No amber among them: that is kept for repairs.
const SHARDS = [
  "#4cc9f0", "#f778ba", "#6ee7a8", "#b197fc", "#ff8a6b", "#5b8cff", "#c3e86d", "#2fd4c4",
  "#e879f9", "#ff6b81", "#a5d8ff", "#3fbf6f", "#ffc9de", "#8f7cff", "#c8f7e1", "#d9a78b",
];

/** @param {number} shard */
export function shardColour(shard) {
  return SHARDS[shard % SHARDS.length];
}
