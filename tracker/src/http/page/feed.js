// @ts-check
// Fetches frames, and says how that goes.

import { askIfRefused, credentials } from "./access.js";
import { setText } from "./dom.js";

/** @typedef {import("./model.js").Frame} Frame */

const POLL_MS = 500;
/** How long an answer may take before the map is no longer called live, and before it is given up. */
const LATE_MS = 1500;
export const PATIENCE_MS = 10_000;
const SILENT = "No answer from the tracker";

/** @param {"live" | "degraded" | "lost"} state @param {string} text */
function setStatus(state, text) {
  setText("status", text).className = state;
}

/** Only 429 means that the tracker is busy. Most other failures are a proxy's. @param {number} status */
function showRefusal(status) {
  if (status === 429) setStatus("degraded", "The map has too many viewers");
  else if (status >= 502 && status <= 504) setStatus("lost", `${SILENT} (HTTP ${status})`);
  else setStatus("lost", `The map cannot be fetched (HTTP ${status})`);
}

/** @returns {Promise<{frame: Frame, takenAt: number} | null>} */
async function fetchFrame() {
  let showDelay = () => setStatus("lost", SILENT);
  const watchdog = setTimeout(() => showDelay(), LATE_MS);
  try {
    const headers = credentials();
    const response = await fetch("map/frame", { headers, cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
    const [came, age] = [performance.now(), response.headers.get("x-age-ms")];
    if (askIfRefused(response, headers)) setStatus("lost", "The map is private");
    else if (!response.ok) showRefusal(response.status);
    else if (!response.headers.get("content-type")?.includes("json")) setStatus("lost", "The answer is not the tracker's");
    else {
      showDelay = () => setStatus("degraded", "The map is slow to arrive");
      /** @type {Frame} */
      const frame = await response.json();
      if (frame.etcd_away) setStatus("degraded", "Live, but etcd cannot be used");
      else setStatus("live", "Live");
      return { frame, takenAt: (came - Number(age)) / 1000 };
    }
  } catch {
    setStatus("lost", SILENT);
  } finally {
    clearTimeout(watchdog);
  }
  return null;
}

/** Fetches frames for as long as the page is in sight. @param {(frame: Frame, takenAt: number) => void} accept */
export async function poll(accept) {
  const answer = document.hidden ? null : await fetchFrame();
  setTimeout(poll, POLL_MS, accept);
  if (answer) accept(answer.frame, answer.takenAt);
}
