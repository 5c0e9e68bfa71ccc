// Chromium without Playwright, which keeps every tab visible and turns the Back button's cache off.

import { join } from "node:path";

import { chromiumPath, start, temporaryDirectory, until } from "./rig.js";

const QUIET = "--no-first-run --disable-background-networking --disable-component-update --disable-sync --password-store=basic";

/** It has as much of Playwright's interface as `startPage` needs. */
export function startOrdinaryBrowser(t) {
  const flags = ["--headless", "--disable-gpu", "--remote-debugging-pipe", ...QUIET.split(" ")];
  if (process.getuid() === 0) flags.push("--no-sandbox");
  // Hooks run in order, so the browser has ended before its profile is removed.
  t.after(() => stop());
  flags.push(`--user-data-dir=${join(temporaryDirectory(t), "profile")}`);
  const { child, stop } = start(t, chromiumPath(), flags, { detached: true, stdio: Array(5).fill("pipe") });

  const waiting = [];
  let unread = "";
  child.stdio[4].setEncoding("utf8").on("data", (text) => {
    const messages = (unread + text).split("\0");
    unread = messages.pop();
    for (const message of messages.map((it) => JSON.parse(it))) waiting[message.id]?.(message);
  });
  const send = async (method, params, sessionId) => {
    const { result, error } = await new Promise((resolve) => {
      child.stdio[3].write(`${JSON.stringify({ id: waiting.push(resolve) - 1, method, params, sessionId })}\0`);
    });
    if (error ?? result.exceptionDetails) throw new Error(JSON.stringify(error ?? result.exceptionDetails));
    return result;
  };

  const newPage = async () => {
    const { targetId } = await send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
    const evaluate = async (code, argument) => {
      const expression = `(${code})(${JSON.stringify(argument)})`;
      return (await send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true }, sessionId)).result.value;
    };
    const goto = async (url) => {
      await send("Page.navigate", { url }, sessionId);
      await until("the page has loaded", () => evaluate((url) => location.href === url && document.readyState === "complete", url));
    };
    return { evaluate, goto, on() {} };
  };
  return { newPage, newContext: () => ({ newPage }), signal: (name) => process.kill(-child.pid, name) };
}
