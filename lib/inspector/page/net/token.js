// The server's token. It is taken out of the address, so that bookmarks and screenshots lack it, and kept for
// this origin, so that they open all the same.
import { recall, remember } from "../model/prefs.js";
import { amendRoute } from "../model/route.js";
import { Signal } from "../model/signal.js";

/** There is another token to try. @type {Signal} */
export const tokenOffered = new Signal();
/** A token that the user has given is kept apart until the server accepts it, so that an old one replaces nothing. */
const offered = () => /** @type {string} */ (recall("offered", ""));

export const token = () => offered() || recall("token", "");

/** @param {string} text An address or a bare token. @returns {string | undefined} */
export const tokenIn = (text) => /(?:^|[#&]token=)([0-9a-f]+)(?:&|$)/i.exec(text.trim())?.[1];

/** @param {string} text An address or a bare token. @returns {boolean} Whether it had one. */
export function offerToken(text) {
  const found = tokenIn(text);
  if (!found) return false;
  remember("offered", found);
  tokenOffered.emit();
  return true;
}

/** @param {string} tried @param {boolean} right @returns {boolean} Whether there is another to try. */
export function judgeToken(tried, right) {
  if (right) remember("token", tried);
  if (offered() === tried) remember("offered", "");
  return token() !== "" && token() !== tried;
}

function takeFromAddress() {
  if (offerToken(location.hash)) amendRoute({});
}

takeFromAddress();
addEventListener("hashchange", takeFromAddress);
addEventListener("storage", (event) => {
  if (event.key === "taula:token") tokenOffered.emit();
});
