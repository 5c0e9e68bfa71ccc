// @ts-check
// The links, painted off screen. When there are too many for one animation frame, a picture is
// built up over several, and the last whole one is stretched to follow the camera meanwhile.

import { Camera } from "./camera.js";

/** Links painted in one animation frame. */
const QUOTA = 2500;
/** Browsers stroke many short paths faster than one long one. */
const BATCH = 100;

class Sheet {
  canvas = document.createElement("canvas");
  pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
  camera = new Camera();
  /** Screen coordinates, four to a link, of which the first `painted` are on the canvas. */
  lines = new Float32Array(0);
  length = 0;
  painted = 0;

  /** @param {import("./model.js").Model} model @param {Camera} camera @param {number} density */
  begin({ frame, all, world }, camera, density) {
    const { width, height } = Object.assign(this.camera, camera);
    const links = frame?.links ?? [];
    if (this.lines.length < 2 * links.length) this.lines = new Float32Array(3 * links.length);
    this.length = this.painted = 0;
    for (let index = 0; index < links.length; index += 2) {
      const a = all[links[index]];
      const b = all[links[index + 1]];
      const ax = camera.toScreenX(a.x), ay = camera.toScreenY(a.y);
      const bx = camera.toScreenX(b.x), by = camera.toScreenY(b.y);
      const beside = Math.max(ax, bx) < 0 || Math.min(ax, bx) > width;
      if (a.world !== world || beside || Math.max(ay, by) < 0 || Math.min(ay, by) > height) continue;
      this.lines[this.length++] = ax;
      this.lines[this.length++] = ay;
      this.lines[this.length++] = bx;
      this.lines[this.length++] = by;
    }
    resize(this.canvas, camera, density);
    this.pen.setTransform(density, 0, 0, density, 0, 0);
    this.pen.clearRect(0, 0, width, height);
    // A line one device pixel wide takes the rasteriser's fast path.
    this.pen.lineWidth = 1 / density;
    this.pen.strokeStyle = "#9db4e8";
    const faintness = Math.sqrt(1 + this.length / 4 / 700);
    this.pen.globalAlpha = Math.max(0.11, 0.36 / faintness) * Math.sqrt(density);
  }

  paint() {
    const { pen, lines } = this;
    const end = Math.min(this.length, this.painted + 4 * QUOTA);
    while (this.painted < end) {
      pen.beginPath();
      for (const last = Math.min(end, this.painted + 4 * BATCH); this.painted < last; this.painted += 4) {
        pen.moveTo(lines[this.painted], lines[this.painted + 1]);
        pen.lineTo(lines[this.painted + 2], lines[this.painted + 3]);
      }
      pen.stroke();
    }
  }
}

export class LinkLayer {
  shown = new Sheet();
  next = new Sheet();

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import("./model.js").Model} model
   * @param {Camera} camera
   * @param {number} density Device pixels to a CSS pixel.
   */
  draw(pen, model, camera, density) {
    if (this.next.painted === this.next.length) this.next.begin(model, camera, density);
    this.next.paint();
    if (this.next.painted === this.next.length) [this.shown, this.next] = [this.next, this.shown];

    const then = this.shown.camera;
    const [width, height] = [then.width, then.height].map((side) => (side * camera.scale) / then.scale);
    const [left, top] = [camera.toScreenX(then.x) - width / 2, camera.toScreenY(then.y) - height / 2];
    pen.drawImage(this.shown.canvas, left, top, width, height);
  }
}

/** Gives a canvas the camera's size. @param {HTMLCanvasElement} canvas @param {Camera} camera @param {number} density */
export function resize(canvas, camera, density) {
  const [width, height] = [camera.width, camera.height].map((side) => Math.max(1, Math.round(side * density)));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
