// The panel beside the view: the chosen entity, the history, or the problems.
import { throttled } from "../model/pace.js";
import { recall, remember } from "../model/prefs.js";
import { iconButton, notice } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { showEntity } from "./entity.js";
import { showHistory } from "./history.js";
import { showProblems } from "./problems.js";

/** @typedef {"entity" | "history" | "problems"} Tab */

const roomy = () => matchMedia("(width > 1000px)").matches;
let open = roomy() && recall("panel", true);
/** @type {Tab} */
let tab = "entity";
/** @type {string | null} */
let entity = null;
let offered = false;
let shown = "";
let lifetime = new AbortController();

const content = h("div", { class: "content" });
const tabs = /** @type {const} */ ([
  ["entity", "Entity"],
  ["history", "History"],
  ["problems", "Problems"],
]).map(([name, label]) => h("button", { role: "tab", name, onclick: () => setPanel(true, name) }, label));
export const panel = h(
  "aside",
  { class: "panel", "aria-label": "Details", hidden: true },
  h(
    "header",
    {},
    h("div", { role: "tablist" }, tabs),
    iconButton("close", "Close panel", () => setPanel(false, "entity")),
  ),
  content,
);

/** Differs whenever the panel should show something else. */
function contentKey() {
  if (panel.hidden) return "";
  return tab === "entity" ? String(entity) : tab;
}

// A held arrow key passes many rows, and only some are worth a request.
const fillPanel = throttled(() => {
  const wanted = contentKey();
  if (wanted === shown) return;
  shown = wanted;
  lifetime.abort();
  lifetime = new AbortController();
  if (panel.hidden) fill(content);
  else if (tab === "history") showHistory(content, lifetime.signal);
  else if (tab === "problems") showProblems(content, lifetime.signal);
  else if (entity) showEntity(content, entity, lifetime.signal);
  else fill(content, notice("No entity is selected", "Choose a row to see its fields, what it uses and what uses it."));
}, 60);

function update() {
  panel.hidden = !open || (tab === "entity" && !offered);
  for (const one of tabs) one.ariaSelected = String(one.name === tab);
  fillPanel();
}

/** @param {boolean} wanted @param {Tab} name */
function setPanel(wanted, name) {
  open = wanted;
  tab = name;
  if (roomy()) remember("panel", open);
  offered ||= open && name === "entity";
  update();
}

/** @param {Tab} name */
export function togglePanel(name) {
  const showing = !panel.hidden && tab === name;
  setPanel(!showing || (name !== "entity" && roomy()), showing ? "entity" : name);
}

/** Says whether the view has entities to choose. @param {boolean} has */
export function offerEntities(has) {
  offered = has;
  if (!has) entity = null;
  update();
}

/** Opens the panel for it, even in a view that has none. @param {string} id */
export function showInPanel(id) {
  entity = id;
  setPanel(true, "entity");
}

/** @param {string | null} id */
export function inspect(id) {
  entity = id;
  update();
}
