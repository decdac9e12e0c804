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
  warned: "Warning",
  lost: "Offline",
  locked: "Locked",
};

function addressForm() {
  const problem = h("b");
  let offered = false;
  const open = () => {
    const text = input.value.trim();
    if (!tokenIn(text)) return fill(problem, "That has no token in it.");
    fill(problem);
    const address = /^https?:/.test(text) && URL.canParse(text) ? new URL(text) : null;
    // A server that was given no port may have another one at each start.
    if (address && address.origin !== location.origin) moveTo(address);
    else offered = offerToken(text);
  };
  const input = h("input", {
    "aria-label": "Address",
    placeholder: "http://127.0.0.1:…/#token=…",
    autocomplete: "off",
    onkeydown: keymap({ Enter: open }),
  });
  connection.on((state) => {
    if (state === "locked" && offered) fill(problem, "The server refused that token.");
    if (state !== "lost") offered = false;
    if (state !== "live") return;
    input.value = "";
    fill(problem);
  });
  return h("div", {}, input, button("Open", open), problem);
}

/** @param {Connection} state */
function messageFor(state) {
  if (state === "locked") {
    const why = store.loaded
      ? "The server has been restarted, and has a new token."
      : "This page needs the server’s token.";
    return [icon("key"), h("p", {}, `${why} Paste the address that it printed.`)];
  }
  if (state === "lost") {
    const what = store.loaded ? "The connection is lost, so this may be out of date." : "The server does not answer.";
    return [
      icon("warning"),
      h("p", {}, `${what} Trying again…`),
      button("Try now", reconnect),
      h("span", {}, "If it was restarted, paste its new address."),
    ];
  }
  const { warning } = store;
  return warning ? [icon("warning"), h("p", {}, warning.charAt(0).toUpperCase() + warning.slice(1))] : [];
}

export function buildConnection() {
  const light = h("span", { class: "light", role: "status", "aria-label": "Connection" });
  const message = h("div");
  const banner = h("div", { class: "banner", role: "alert" }, message);
  // It stays in place while the message changes, so that it keeps its text and the focus.
  const form = addressForm();
  /** @type {Connection} */
  let state = "connecting";
  let late = false;
  const update = () => {
    /** @type {keyof typeof WORDS} */
    let shown = state;
    if (state === "live" && store.warning) shown = "warned";
    if (state === "live" && late) shown = "waiting";
    document.body.dataset.connection = shown;
    setText(light, WORDS[shown]);
    refill(message, [state, store.warning], () => messageFor(state));
    banner.hidden = !message.hasChildNodes();
    if (state !== "lost" && state !== "locked") form.remove();
    else if (!form.isConnected) banner.append(form);
  };
  connection.on((next) => {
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
