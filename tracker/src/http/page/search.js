// @ts-check
// The box that finds a peer, and keeps looking until it does.

import { element, figure, setText } from "./dom.js";

/** @typedef {import("./model.js").Peer} Peer */

export class Search {
  field = element("search", HTMLInputElement);
  /** @type {Peer | null} */
  found = null;
  /** The ids that Enter has been through. @type {Set<string>} */
  visited = new Set();

  /** @param {import("./model.js").Model} model @param {(peer: Peer | null) => void} goTo */
  constructor(model, goTo) {
    this.model = model;
    this.goTo = goTo;
    this.field.addEventListener("input", () => {
      this.visited.clear();
      const matches = this.matches();
      this.take(this.firstHere(matches));
      this.report(matches.length);
    });
    this.field.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing) this.next();
    });
  }

  matches() {
    const text = this.field.value.trim();
    return text === "" ? [] : this.model.find(text);
  }

  /** Only Enter leaves the world on show, since a name that is half typed may be anybody's. @param {Peer[]} matches */
  firstHere(matches) {
    return matches.find(({ world }) => world === this.model.world) ?? null;
  }

  next() {
    const matches = this.matches();
    this.visited = new Set(matches.map(({ id }) => id).filter((id) => this.visited.has(id)));
    if (this.visited.size === matches.length) this.visited.clear();
    this.take(matches.find(({ id }) => !this.visited.has(id)) ?? null);
    this.report(matches.length);
  }

  /** After a miss any match in this world will do. A peer that was found and left is replaced only by its namesake. */
  lookAgain() {
    const [matches, { found, model }] = [this.matches(), this];
    const first = this.firstHere(matches);
    if (found === null && first) this.take(first);
    else if (found && !model.byId.has(found.id)) {
      const namesake = matches.find(({ name, world }) => name === found.name && world === model.world);
      if (namesake) this.take(namesake);
    }
    this.report(matches.length);
  }

  clear() {
    [this.field.value, this.found] = ["", null];
    this.report(0);
  }

  /** @param {Peer | null} peer */
  take(peer) {
    this.found = peer;
    if (peer) this.visited.add(peer.id);
    this.goTo(peer);
  }

  /** @param {number} matches */
  report(matches) {
    const { frame, all } = this.model;
    const isMiss = matches === 0 && this.field.value.trim() !== "";
    const isPartial = frame && (all.length < frame.totals.peers || frame.shards.some(({ peers }) => peers === null));
    const miss = `No peer ${isPartial ? "that is drawn " : ""}has that name or id. Still looking…`;
    const several = matches > 1 ? `${figure(matches)} peers match. Enter shows the next.` : "";
    const elsewhere = `${matches > 1 ? `${figure(matches)} peers match in other worlds` : "A peer matches in another world"}. Enter goes there.`;
    const text = isMiss ? miss : matches > 0 && this.found === null ? elsewhere : several;
    setText("search-result", text).hidden = text === "";
    this.field.classList.toggle("unmatched", isMiss);
  }
}
