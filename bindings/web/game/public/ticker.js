// A worker's timers keep their pace while its page is hidden.
globalThis.setInterval(() => globalThis.postMessage(null), 50);
