// Follows the server's events, and comes back when the connection does.
import { Signal } from "../model/signal.js";
import { judgeToken, token, tokenOffered } from "./token.js";

/** @typedef {"connecting" | "live" | "lost" | "locked"} Connection */
/** @typedef {(kind: string, data: any) => Promise<void> | void} Handler */

/** @type {Signal<Connection>} */
export const connection = new Signal();
const SILENCE = 6000; // the server sends something every second

let attempt = new AbortController();
/** Gives up the present stream or wait, and tries afresh. */
export const reconnect = () => attempt.abort();

/** @param {ReadableStream<BufferSource>} body @param {Handler} handle @param {() => void} restartTimeout */
async function readEvents(body, handle, restartTimeout) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (true) {
    const { value, done } = await reader.read();
    if (done) return;
    restartTimeout();
    const blocks = (rest + value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const [, kind, data] of blocks.map((block) => block.split("\n")))
      if (data) await handle(kind.slice("event: ".length), JSON.parse(data.slice("data: ".length)));
  }
}

/** @param {Handler} handle @returns {Promise<Connection>} How it ended. */
async function listen(handle) {
  const tried = token();
  const silence = new AbortController();
  let timer = 0;
  const restartTimeout = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), SILENCE);
  };
  try {
    const signal = AbortSignal.any([attempt.signal, silence.signal]);
    const headers = { Authorization: `Bearer ${tried}` };
    // Through its cache, Firefox has a second tab's request wait for the first tab's stream to end.
    const response = await fetch("api/v1/events", { headers, signal, cache: "no-store" });
    if (response.status === 401) return judgeToken(tried, false) ? "connecting" : "locked";
    if (!response.ok || !response.body) return "lost";
    judgeToken(tried, true);
    restartTimeout();
    await readEvents(response.body, handle, restartTimeout);
  } catch {
    if (attempt.signal.aborted) return "connecting";
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
  return "lost";
}

/** Ends early on `reconnect`. @param {number} milliseconds @returns {Promise<unknown>} */
const wait = (milliseconds) =>
  new Promise((resolve) => {
    if (milliseconds < Infinity) setTimeout(resolve, milliseconds);
    attempt.signal.addEventListener("abort", resolve);
  });

/**
 * Every connection starts with `hello`. Nothing is resumed: the page shows a screenful, and reading that again is
 * less work than replaying what was missed.
 * @param {Handler} handle
 */
export async function follow(handle) {
  // A browser has six connections to a server for all its tabs, so a hidden tab closes its stream.
  document.addEventListener("visibilitychange", reconnect);
  tokenOffered.on(reconnect);
  let failures = 0;
  while (true) {
    attempt = new AbortController();
    if (document.hidden) {
      await wait(Infinity);
      continue;
    }
    const ending = await listen(async (kind, data) => {
      await handle(kind, data);
      if (kind === "change") return;
      failures = 0;
      connection.emit("live");
    });
    if (ending === "connecting") continue;
    connection.emit(ending);
    if (ending === "locked") {
      await wait(Infinity);
    } else {
      await wait(Math.min(200 * 2 ** failures, 3000));
      failures++;
    }
  }
}
