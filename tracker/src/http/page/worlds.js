// @ts-check
// The ways to choose a world: the picker, a typed name, and the page's address.

import { element, figure, keepChildren, setText } from "./dom.js";
import { DEFAULT_WORLD } from "./model.js";
import { LONGEST_NAME, isId, labelsOf, learn, nameOf } from "./names.js";

export class Worlds {
  picker = element("world", HTMLSelectElement);
  field = element("world-name", HTMLInputElement);
  /** The name that was last asked for, until its id is known. @type {{name: string, failed: boolean} | null} */
  wanted = null;

  /** @param {import("./model.js").Model} model @param {() => void} onChosen */
  constructor(model, onChosen) {
    this.model = model;
    this.onChosen = onChosen;
    this.picker.addEventListener("change", () => {
      this.turnTo(this.picker.value);
      onChosen();
    });
    this.field.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing) this.open(this.field.value);
    });
  }

  async openFromAddress() {
    const query = new URLSearchParams(location.search);
    const [name, id] = [query.get("world"), query.get("world-id")];
    if (name !== null) await this.open(name);
    else if (id !== null && isId(id)) this.turnTo(id);
    else if (id !== null) say("A world's id is 16 hexadecimal digits.");
  }

  /** @param {string} name */
  async open(name) {
    if (name.length > LONGEST_NAME) return say(`The map takes names of up to ${LONGEST_NAME} characters.`);
    const wanted = { name, failed: false };
    this.wanted = wanted;
    const id = await learn(name);
    if (wanted !== this.wanted) return;
    wanted.failed = id === null;
    if (id === null) return say("That world will open when the tracker answers.");
    if (this.field.value === name) this.field.value = "";
    this.turnTo(id);
    this.onChosen();
  }

  retry() {
    if (this.wanted?.failed) this.open(this.wanted.name);
  }

  /** Shows a world, and puts it in the address, so that a reload or a shared link shows it too. @param {string} id */
  turnTo(id) {
    this.wanted = null;
    say("");
    this.model.isSettled = true;
    this.model.showWorld(id);
    const [url, name] = [new URL(location.href), nameOf(id)];
    for (const key of ["world", "world-id"]) url.searchParams.delete(key);
    url.searchParams.set(name === undefined ? "world-id" : "world", name ?? id);
    history.replaceState(null, "", url);
  }

  /** Changes only what differs, so that the picker can stay open meanwhile. */
  show() {
    const { frame, world } = this.model;
    const peers = new Map(frame?.worlds.map(({ id, peers }) => [id, peers]));
    const ids = [...new Set([world, ...peers.keys()])].sort(inOrder);
    const isComplete = frame?.worlds.length === frame?.totals.worlds;
    const labels = labelsOf(ids);
    keepChildren(this.picker, ids, (id) => new Option("", id)).forEach((option, index) => {
      const count = peers.get(ids[index]) ?? (isComplete ? 0 : null);
      const text = `${labels[index].entry}${count === null ? "" : ` (${figure(count)})`}`;
      if (option.textContent !== text) option.textContent = text;
    });
    if (this.picker.value !== world) this.picker.value = world;
    this.picker.hidden = ids.length === 1 && world === DEFAULT_WORLD;
    const { name, isAmbiguous } = labels[ids.indexOf(world)];
    setText("world-title", name);
    setText("world-id", world).hidden = !isAmbiguous;
  }
}

/** The default world, then those with a name, then the rest. @param {string} a @param {string} b */
function inOrder(a, b) {
  const [first, second] = [nameOf(a), nameOf(b)];
  return Number(first === undefined) - Number(second === undefined) || (first ?? a).localeCompare(second ?? b, "en");
}

/** @param {string} text */
function say(text) {
  setText("world-result", text).hidden = text === "";
}
