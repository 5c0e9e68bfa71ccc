// @ts-check
// The replay's controls and its clock.
import { Stage, brushFor, themeColour } from "./stage.js";
/** @import { Reel } from "./film.js" */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** Missed pairs over time: the first stage's above the middle, and the second's below.
 * @param {Stage[]} stages
 * @param {number} end */
function drawMisses(stages, end) {
  const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("misses"));
  const [brush, width, middle] = [brushFor(canvas), canvas.clientWidth, canvas.clientHeight / 2];
  const sides = stages.map((stage) => stage.film.reel.frames);
  const most = sides.flat().reduce((most, frame) => Math.max(most, frame.missed.length), 1);
  brush.fillStyle = themeColour("rule");
  brush.fillRect(0, middle - 0.5, width, 1);
  brush.fillStyle = themeColour("missed");
  brush.globalAlpha = 0.6;
  sides.forEach((frames, side) => {
    for (const [from, to] of stages[side].film.reel.missed_spans) {
      brush.fillRect((width * from) / end, middle, Math.max(1, (width * (to - from)) / end), side === 0 ? -3 : 3);
    }
    for (const { t, missed } of frames.filter((frame) => frame.missed.length > 0)) {
      const height = Math.max(1.5, ((middle - 3) * missed.length) / most) * (side === 0 ? -1 : 1);
      brush.fillRect((width * t) / end, middle, Math.max(1, width / frames.length), height);
    }
  });
}

/** @param {Reel[]} reels */
function startReplay(reels) {
  const [time, play, speed] = [byId("time"), byId("play"), byId("speed")];
  const elements = [...document.querySelectorAll(".stage")];
  if (reels.length === 1) elements.pop()?.remove();
  // To begin with, two strategies under the same conditions, if there are such.
  const conditions = reels.map((reel) => reel.label.split(", ").slice(1).join());
  const firsts = [0, conditions.lastIndexOf(conditions[0]) || reels.length - 1];
  const stages = elements.map((element, side) => new Stage(element, reels, firsts[side], refresh));
  let [now, end, playing] = [0, 0, false];
  /** @type {number | undefined} */
  let lastTick;

  function draw() {
    const ticked = /** @type {NodeListOf<HTMLInputElement>} */ (
      document.querySelectorAll("#layers :checked")
    );
    const layers = new Set([...ticked].map((box) => box.name));
    stages.forEach((stage) => stage.draw(now, layers));
    time.value = String(now);
    byId("clock").value = `${now.toFixed(1)} s`;
  }

  function refresh() {
    end = Math.max(0.1, ...stages.map((stage) => stage.film.end));
    time.max = String(end);
    drawMisses(stages, end);
    draw();
  }

  /** @param {number} tick */
  function advance(tick) {
    const seconds = Math.min(0.25, (tick - (lastTick ?? tick)) / 1000);
    lastTick = tick;
    if (playing) {
      now = (now + seconds * Number(speed.value)) % end;
      draw();
    }
    requestAnimationFrame(advance);
  }

  /** @param {boolean} on */
  function setPlaying(on) {
    playing = on;
    play.textContent = on ? "Pause" : "Play";
  }

  play.onclick = () => setPlaying(!playing);
  time.oninput = () => {
    now = Number(time.value);
    setPlaying(false);
    draw();
  };
  byId("layers").onchange = draw;
  addEventListener("resize", refresh);
  matchMedia("(prefers-color-scheme: dark)").onchange = refresh;
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  refresh();
  requestAnimationFrame(advance);
}

const packedFilms = document.getElementById("films")?.textContent;
if (packedFilms) startReplay(JSON.parse(packedFilms));
