/** Milliseconds between the wakings of a hidden page. */
const HIDDEN_INTERVAL = 25;

/**
 * A timer that keeps time in a hidden tab too. A browser slows such a tab's own timers to one a
 * second, and later to one a minute, but not those of its workers.
 */
export class Alarm {
  #due = Infinity;
  #timer: number | undefined;
  #worker: Worker | undefined;

  constructor(private readonly ring: () => void) {
    document.addEventListener("visibilitychange", this.#followVisibility);
    this.#followVisibility();
  }

  /** Rings after so many milliseconds, unless it is to ring sooner. */
  set(wait: number): void {
    const due = performance.now() + wait;
    if (due >= this.#due - 0.5) return;
    clearTimeout(this.#timer);
    this.#due = due;
    this.#timer = setTimeout(this.#fire, Math.ceil(wait));
  }

  stop(): void {
    clearTimeout(this.#timer);
    document.removeEventListener("visibilitychange", this.#followVisibility);
    this.#worker?.terminate();
  }

  readonly #fire = (): void => {
    clearTimeout(this.#timer);
    this.#due = Infinity;
    this.ring();
  };

  readonly #followVisibility = (): void => {
    this.#worker?.terminate();
    this.#worker = undefined;
    if (!document.hidden) return;
    const script = `setInterval(() => postMessage(0), ${HIDDEN_INTERVAL})`;
    try {
      this.#worker = new Worker(`data:text/javascript,${encodeURIComponent(script)}`);
      this.#worker.onmessage = () => {
        if (performance.now() >= this.#due) this.#fire();
      };
    } catch {
      // The page's Content-Security-Policy forbids it, and the browser has said so in its console.
    }
  };
}
