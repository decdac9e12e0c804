// Shows whether the server is there, and asks for its address when it has gone or the token is not known.
/** @import {Connection} from "../net/stream.js" */
import { stalled } from "../net/api.js";
import { connection, reconnect } from "../net/stream.js";
import { offerToken, tokenIn } from "../net/token.js";
import { store } from "../model/store.js";
import { button } from "../ui/controls.js";
import { fill, h, refill, setText } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { keymap } from "../ui/keys.js";
import { moveTo } from "./leaving.js";

const WORDS = {
  connecting: "Connecting",
  live: "Live",
  waiting: "Waiting for the program",
  lost: "Offline",
  locked: "Locked",
};

/** @param {HTMLElement} problem */
function addressForm(problem) {
  const open = () => {
    const text = input.value.trim();
    if (!tokenIn(text)) return fill(problem, "That has no token in it.");
    fill(problem);
    const address = /^https?:/.test(text) && URL.canParse(text) ? new URL(text) : null;
    // A server that was given no port has another one at each start.
    if (address && address.origin !== location.origin) moveTo(address);
    else offerToken(text);
  };
  const input = h("input", {
    "aria-label": "Address",
    placeholder: "http://127.0.0.1:…/#token=…",
    autocomplete: "off",
    onkeydown: keymap({ Enter: open }),
  });
  return [input, button("Open", open), problem];
}

/** @param {Connection} state @param {HTMLElement} problem */
function bannerFor(state, problem) {
  if (state === "locked") {
    const why = store.loaded
      ? "The server has been restarted, and has a new token."
      : "This page needs the server’s token.";
    return [icon("key"), h("p", {}, `${why} Paste the address that it printed.`), ...addressForm(problem)];
  }
  if (state !== "lost") return [];
  const what = store.loaded ? "The connection is lost, so this may be out of date." : "The server does not answer.";
  return [
    icon("warning"),
    h("p", {}, `${what} Trying again…`),
    button("Try now", reconnect),
    h("span", {}, "If it was restarted, paste its new address."),
    ...addressForm(problem),
  ];
}

export function buildConnection() {
  const light = h("span", { class: "light", role: "status", "aria-label": "Connection" });
  const banner = h("div", { class: "banner", role: "alert" });
  const problem = h("b");
  /** @type {Connection} */
  let state = "connecting";
  let late = false;
  const update = () => {
    const shown = state === "live" && late ? "waiting" : state;
    document.body.dataset.connection = shown;
    setText(light, WORDS[shown]);
    refill(banner, state, () => bannerFor(state, problem));
  };
  connection.on((next) => {
    if (next !== state) fill(problem);
    else if (next === "locked" && banner.querySelector("input")?.value) fill(problem, "The server refused that token.");
    state = next;
    update();
  });
  stalled.on((overdue) => {
    late = overdue;
    update();
  });
  update();
  return { light, banner };
}
