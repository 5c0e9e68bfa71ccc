// @ts-check
// The card that describes the selected peer.

import { create, element, figure, keepChildren, setText } from "./dom.js";
import { shardColour } from "./palette.js";

/** @typedef {import("./model.js").Peer} Peer */

const MOST_NEIGHBOURS = 60;

/**
 * @param {Peer | null} peer
 * @param {Peer[] | null} linked Null if the peer has left the world on show.
 * @param {(peer: Peer) => void} select
 */
export function showCard(peer, linked, select) {
  const card = element("peer", HTMLElement);
  card.hidden = peer === null;
  if (peer === null) return;
  card.classList.toggle("gone", linked === null);
  element("peer-dot", HTMLElement).style.background = shardColour(peer.shard);
  setText("peer-name", peer.label);
  setText("peer-id", peer.id);
  setText("peer-position", `${figure(peer.x)} / ${figure(peer.y)}`);
  setText("peer-speed", `${figure(Math.hypot(peer.vx, peer.vy))} a second`);
  setText("peer-sight", figure(peer.sight));
  setText("peer-shard", linked ? `#${peer.shard + 1}` : "no longer here");
  setText("peer-links", figure(linked?.length ?? 0));

  const list = element("peer-neighbours", HTMLElement);
  // Names that shift under the mouse are hard to click. On a touch screen `:hover` never ends.
  if (list.dataset.of === peer.id && list.matches(":hover") && matchMedia("(hover: hover)").matches) return;
  list.dataset.of = peer.id;
  const sorted = (linked ?? []).toSorted((a, b) => a.label.localeCompare(b.label, "en", { numeric: true }));
  const shown = new Map(sorted.slice(0, MOST_NEIGHBOURS).map((other) => [other.id, other]));
  keepChildren(list, [...shown.keys()], (id) => {
    const other = /** @type {Peer} */ (shown.get(id));
    const button = create("button", "", other.label);
    button.dir = "auto";
    button.addEventListener("click", () => select(other));
    return create("li", "", button);
  });
}
