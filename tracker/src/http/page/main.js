// @ts-check
// Wires the frames and the controls to the map.

import { Camera, steer } from "./camera.js";
import { showCard } from "./card.js";
import { element } from "./dom.js";
import { poll } from "./feed.js";
import { showHistory } from "./history.js";
import { Model } from "./model.js";
import { takeNames } from "./names.js";
import { showNotices } from "./notice.js";
import { objectAt } from "./objects.js";
import { Scene } from "./scene.js";
import { Search } from "./search.js";
import { Sidebar, showCounts } from "./sidebar.js";
import { Worlds } from "./worlds.js";

/** @typedef {import("./model.js").Peer} Peer */

const canvas = element("map", HTMLCanvasElement);
const follow = element("follow", HTMLInputElement);
const [links, repairs, zones, objects] = ["links", "repairs", "zones", "objects"].map((id) => element(`show-${id}`, HTMLInputElement));

export const model = new Model();
export const camera = new Camera();
const scene = new Scene(canvas, model, camera);
const sidebar = new Sidebar();
const search = new Search(model, goTo);
const worlds = new Worlds(model, () => {
  pick(null);
  fit();
});
/** @type {{x: number, y: number} | null} */
let pointer = null;

const clock = () => performance.now() / 1000;

/** Brings all that depends on the frame, the world or the selected peer up to date. */
function refresh() {
  const known = scene.selected && model.byId.get(scene.selected.id);
  const present = known?.world === model.world ? known : null;
  scene.selected = present ?? scene.selected;
  scene.linked = present ? model.linkedTo(present) : [];
  showCard(scene.selected, present ? scene.linked : null, pick);
  worlds.show();
  showCounts(model);
  showNotices(model);
}

/** @param {Peer | null} peer */
function select(peer) {
  scene.selected = peer;
  refresh();
  if (peer) element("peer", HTMLElement).scrollIntoView({ block: "nearest" });
  keepSelectedInView();
}

/** The user's own choice, which ends a search. @param {Peer | null} peer */
function pick(peer) {
  search.clear();
  select(peer);
  void showHistory(null);
}

/** Picks the peer at a point of the screen, or else the object. @param {number} x @param {number} y */
function pickAt(x, y) {
  const peer = scene.peerAt(x, y);
  pick(peer);
  const id = peer === null && objects.checked ? objectAt(camera, model, clock(), { x, y }) : null;
  if (id !== null) void showHistory({ id, world: model.world });
}

/** Shows what a search found. @param {Peer | null} peer */
function goTo(peer) {
  const isElsewhere = peer !== null && peer.world !== model.world;
  if (isElsewhere) {
    worlds.turnTo(peer.world);
    fit();
  }
  if (peer) camera.centre(peer);
  select(peer);
}

function keepSelectedInView() {
  if (scene.selected && !camera.shows(scene.selected)) camera.centre(scene.selected);
}

function fit() {
  follow.checked = false;
  camera.fit(model.extent());
}

/** Widens a fitted view when somebody leaves it, and no sooner, so that the map keeps still. */
function keepInView() {
  const { min, max } = model.extent();
  if (camera.fitted && !(camera.shows(min) && camera.shows(max))) fit();
}

/** @param {import("./model.js").Frame} frame @param {number} takenAt */
function accept(frame, takenAt) {
  if (frame.time === model.frame?.time) return;
  const [before, now] = [model.frame && model.world, clock()];
  takeNames(frame.worlds, model.world);
  sidebar.update(model, frame, model.accept(frame, now, now - takenAt));
  refresh();
  if (model.world !== before) fit();
  keepInView();
  search.lookAgain();
  worlds.retry();
}

function animate() {
  requestAnimationFrame(animate);
  const now = clock();
  model.advance(now);
  if (follow.checked && scene.selected?.world === model.world) camera.centre(scene.selected);
  scene.hovered = pointer && scene.peerAt(pointer.x, pointer.y);
  canvas.classList.toggle("over-peer", scene.hovered !== null);
  scene.draw(now, { links: links.checked, repairs: repairs.checked, zones: zones.checked, objects: objects.checked });
}

function measure() {
  const wasInView = scene.selected !== null && camera.shows(scene.selected);
  Object.assign(camera, { width: canvas.clientWidth, height: canvas.clientHeight });
  if (camera.fitted) fit();
  if (wasInView) keepSelectedInView();
}

steer(canvas, camera, {
  click: pickAt,
  hover: (at) => (pointer = at),
  pan: () => (follow.checked = false),
  fit,
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") pick(null);
});
element("zoom-in", HTMLElement).addEventListener("click", () => camera.zoom(1.5));
element("zoom-out", HTMLElement).addEventListener("click", () => camera.zoom(1 / 1.5));
element("fit", HTMLElement).addEventListener("click", fit);
element("peer-close", HTMLElement).addEventListener("click", () => pick(null));
new ResizeObserver(measure).observe(canvas);

measure();
worlds.openFromAddress().then(() => poll(accept));
animate();
