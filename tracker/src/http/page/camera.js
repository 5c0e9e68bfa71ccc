// @ts-check
// Which part of the world is on screen, and the gestures that change it. The y axis points up.

/** Pixels kept free on each side. */
const MARGIN = 30;
/** Pixels that a pointer may move and still click. */
const CLICK_SLOP = 4;

export class Camera {
  /** The world position at the middle of the screen. */
  x = 0;
  y = 0;
  /** Pixels to a world unit. */
  scale = 1;
  width = 1;
  height = 1;
  /** Whether the whole world is kept in view, as it is until the user moves the map. */
  fitted = true;

  /** @param {number} x */
  toScreenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} y */
  toScreenY(y) {
    return (this.y - y) * this.scale + this.height / 2;
  }

  /** @param {import("./model.js").Rect} rect */
  fit({ min, max }) {
    const across = Math.max(this.width - 2 * MARGIN, 1) / (max.x - min.x);
    const down = Math.max(this.height - 2 * MARGIN, 1) / (max.y - min.y);
    this.scale = bounded(Math.min(across, down));
    this.x = (min.x + max.x) / 2;
    this.y = (min.y + max.y) / 2;
    this.fitted = true;
  }

  /** @param {{x: number, y: number}} at */
  centre({ x, y }) {
    Object.assign(this, { x, y, fitted: false });
  }

  /** @param {{x: number, y: number}} at */
  shows({ x, y }) {
    return 2 * Math.abs(x - this.x) * this.scale <= this.width && 2 * Math.abs(y - this.y) * this.scale <= this.height;
  }

  /** Drags the world by some pixels. @param {number} right @param {number} down */
  pan(right, down) {
    this.x -= right / this.scale;
    this.y += down / this.scale;
    this.fitted = false;
  }

  /** Zooms about a pixel, which stays put. @param {number} factor */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    this.pan(this.width / 2 - x, this.height / 2 - y);
    this.scale = bounded(this.scale * factor);
    this.pan(x - this.width / 2, y - this.height / 2);
  }
}

/** @param {number} scale */
function bounded(scale) {
  return Math.min(Math.max(scale, 1e-14), 1e9);
}

/**
 * Lets the mouse, fingers and keys steer the camera.
 * @param {HTMLElement} surface
 * @param {Camera} camera
 * @param {object} on
 * @param {(x: number, y: number) => void} on.click
 * @param {(at: {x: number, y: number} | null) => void} on.hover
 * @param {() => void} on.pan
 * @param {() => void} on.fit
 */
export function steer(surface, camera, on) {
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  let travelled = 0;

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    travelled = pointers.size === 0 ? 0 : Infinity;
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
  });
  surface.addEventListener("pointermove", (event) => {
    const [from, to] = [pointers.get(event.pointerId), { x: event.offsetX, y: event.offsetY }];
    on.hover(from ? null : to);
    if (!from) return;
    pointers.set(event.pointerId, to);
    travelled += Math.hypot(to.x - from.x, to.y - from.y);
    const pivot = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (pivot) {
      /** @type {(at: {x: number, y: number}) => number} */
      const spread = (at) => Math.max(Math.hypot(at.x - pivot.x, at.y - pivot.y), 1);
      camera.zoom(spread(to) / spread(from), pivot.x, pivot.y);
    } else if (travelled > CLICK_SLOP) {
      camera.pan(to.x - from.x, to.y - from.y);
      on.pan();
    }
  });
  surface.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled <= CLICK_SLOP) on.click(event.offsetX, event.offsetY);
  });
  surface.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  surface.addEventListener("pointerleave", () => on.hover(null));
  surface.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 32;
    // A pinch on a touchpad comes as small wheel turns with Ctrl held.
    camera.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
  }, { passive: false });

  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches("nav input, form input, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    /** @type {Record<string, [number, number] | undefined>} */
    const arrows = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
    const step = arrows[event.key];
    if (step) {
      camera.pan(...step);
      on.pan();
    }
    if (event.key === "+" || event.key === "=") camera.zoom(1.4);
    if (event.key === "-") camera.zoom(1 / 1.4);
    if (event.key === "0") on.fit();
  });
}
