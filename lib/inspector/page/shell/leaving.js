// Leaving the page without losing what was typed. A server that restarts on another port is another origin, with
// storage of its own, so the drafts travel there in the address.
import { isEditing } from "../edit/editor.js";
import { drafts, keepDrafts, keepSqlDraft, sqlDraft } from "../model/drafts.js";
import { isWriting } from "../model/edits.js";
import { queryOf, route } from "../model/route.js";
import { token, tokenIn } from "../net/token.js";

let arrival = location.hash;
let carrying = false;

addEventListener("beforeunload", (event) => {
  if (isEditing() || isWriting() || (drafts.length && !carrying)) event.preventDefault();
});

/** Opens the present view at a server's new address. @param {URL} address It has the token. */
export function moveTo(address) {
  const carried = JSON.stringify({ sql: sqlDraft(), drafts });
  const fragment = queryOf({ token: tokenIn(address.hash), ...route, carried });
  carrying = true;
  location.assign(`${address.origin}${address.pathname}#${fragment}`);
}

/**
 * Takes the drafts that came in the address. Call it once the server has accepted a token: any site can link here, so
 * they count only if they came with that token.
 */
export function takeCarriedDrafts() {
  const text = new URLSearchParams(arrival.slice(1)).get("carried");
  const trusted = tokenIn(arrival) === token();
  arrival = "";
  if (!text || !trusted) return;
  const carried = JSON.parse(text);
  if (carried.sql !== null) keepSqlDraft(carried.sql);
  keepDrafts(...carried.drafts);
}
