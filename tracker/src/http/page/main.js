// @ts-check
// Fetches frames, and wires the controls to the map.

import { Camera, steer } from "./camera.js";
import { showCard } from "./card.js";
import { element, figure, setText } from "./dom.js";
import { Model } from "./model.js";
import { Scene } from "./scene.js";
import { Sidebar } from "./sidebar.js";

const POLL_MS = 500;
const PATIENCE_MS = 10_000;

const canvas = element("map", HTMLCanvasElement);
const search = element("search", HTMLInputElement);
const follow = element("follow", HTMLInputElement);
const worlds = element("world", HTMLSelectElement);
const [links, repairs, zones] = ["links", "repairs", "zones"].map((id) => element(`show-${id}`, HTMLInputElement));

export const model = new Model();
export const camera = new Camera();
const scene = new Scene(canvas, model, camera);
const sidebar = new Sidebar();
/** @type {{x: number, y: number} | null} */
let pointer = null;

const clock = () => performance.now() / 1000;

/** @param {import("./model.js").Peer | null} peer */
function select(peer) {
  const present = peer && model.byId.get(peer.id);
  scene.selected = present ?? peer;
  scene.linked = present ? model.linkedTo(present) : [];
  showCard(scene.selected, present ? scene.linked : null, select);
}

function fit() {
  follow.checked = false;
  camera.fit(model.extent());
}

/** Widens a fitted view when somebody leaves it, and no sooner, so that the map keeps still. */
function keepInView() {
  const { min, max } = model.extent();
  const beside = camera.toScreenX(min.x) < 0 || camera.toScreenX(max.x) > camera.width;
  const beyond = camera.toScreenY(max.y) < 0 || camera.toScreenY(min.y) > camera.height;
  if (camera.fitted && (beside || beyond)) fit();
}

/** @param {import("./model.js").Frame} frame */
function showWorlds(frame) {
  worlds.hidden = frame.worlds.length < 2;
  if (document.activeElement === worlds) return;
  worlds.replaceChildren(...frame.worlds.map(({ id, label, peers }) => new Option(`${label} (${figure(peers)})`, id)));
  worlds.selectedIndex = model.world;
}

/** @param {import("./model.js").Frame} frame */
function showNotice({ peers, links, totals }) {
  const isPartial = peers.length < totals.peers || links.length / 2 < totals.links;
  const partial = isPartial ? `Drawing ${figure(peers.length)} of the peers and ${figure(links.length / 2)} of the links.` : "";
  const text = totals.peers === 0 ? "Nobody is here yet. The tracker printed the command with which to join." : partial;
  setText("notice", text).hidden = text === "";
}

async function fetchFrame() {
  const response = await fetch("map/frame", { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) return null;
  const came = clock();
  /** @type {import("./model.js").Frame} */
  const frame = await response.json();
  return { frame, takenAt: came - Number(response.headers.get("x-age-ms")) / 1000 };
}

async function poll() {
  const answer = document.hidden ? undefined : await fetchFrame().catch(() => "lost");
  setTimeout(poll, POLL_MS);
  if (typeof answer === "string") sidebar.setStatus("lost", "No answer from the tracker");
  else if (answer === null) sidebar.setStatus("degraded", "The map has too many viewers");
  else if (answer && answer.frame.time !== model.frame?.time) {
    const [isFirst, now] = [model.frame === null, clock()];
    sidebar.update(answer.frame, model.accept(answer.frame, now, now - answer.takenAt));
    showWorlds(answer.frame);
    showNotice(answer.frame);
    select(scene.selected);
    if (isFirst) fit();
    keepInView();
  }
}

function animate() {
  requestAnimationFrame(animate);
  const now = clock();
  model.advance(now);
  if (follow.checked && scene.selected) Object.assign(camera, { x: scene.selected.x, y: scene.selected.y, fitted: false });
  scene.hovered = pointer && scene.peerAt(pointer.x, pointer.y);
  canvas.classList.toggle("over-peer", scene.hovered !== null);
  scene.draw(now, { links: links.checked, repairs: repairs.checked, zones: zones.checked });
}

function measure() {
  Object.assign(camera, { width: canvas.clientWidth, height: canvas.clientHeight });
  if (camera.fitted) fit();
}

steer(canvas, camera, {
  click: (x, y) => select(scene.peerAt(x, y)),
  hover: (at) => (pointer = at),
  pan: () => (follow.checked = false),
});
search.addEventListener("input", () => {
  const found = search.value.trim() === "" ? null : model.find(search.value);
  search.classList.toggle("unmatched", found === undefined);
  select(found ?? null);
  if (!found || !model.frame) return;
  model.showWorld(model.frame.worlds[found.world].id);
  showWorlds(model.frame);
  if (!camera.fitted) Object.assign(camera, { x: found.x, y: found.y });
});
worlds.addEventListener("change", () => {
  model.showWorld(worlds.value);
  select(null);
  fit();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") select(null);
  if (event.key === "0" && event.target !== search && !event.ctrlKey && !event.metaKey) fit();
});
element("zoom-in", HTMLElement).addEventListener("click", () => camera.zoom(1.5));
element("zoom-out", HTMLElement).addEventListener("click", () => camera.zoom(1 / 1.5));
element("fit", HTMLElement).addEventListener("click", fit);
element("peer-close", HTMLElement).addEventListener("click", () => select(null));
new ResizeObserver(measure).observe(canvas);

measure();
poll();
animate();
