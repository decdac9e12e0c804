// The bar across the top, and the keys that work everywhere.
import { undoOrRedo } from "../edit/undo.js";
import { nextAction, ownMoved } from "../model/own.js";
import { historyMoved, store } from "../model/store.js";
import { togglePanel } from "../panel/panel.js";
import { goToQuestion } from "../ui/answers.js";
import { iconButton } from "../ui/controls.js";
import { h, setText } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { isTyping, keymap, keyText } from "../ui/keys.js";
import { dismissToast } from "../ui/toast.js";
import { openHelp } from "./help.js";
import { openPalette } from "./palette.js";
import { toggleTheme } from "./theme.js";

/** @param {HTMLElement} light Shows the state of the connection. */
export function buildTopbar(light) {
  const undo = iconButton("undo", "Undo", () => undoOrRedo("undo"));
  const redo = iconButton("redo", "Redo", () => undoOrRedo("redo"));
  const fixed = h("span", { class: "badge" }, "Read-only");
  const brand = h("span");
  const update = () => {
    setText(brand, store.title ?? "Taula");
    fixed.hidden = !store.readOnly;
    undo.disabled = store.readOnly || !nextAction("undo");
    redo.disabled = store.readOnly || !nextAction("redo");
    undo.title = `Undo ${nextAction("undo")?.label ?? ""} (${keyText("Mod+z")})`;
    redo.title = `Redo ${nextAction("redo")?.label ?? ""} (${keyText("Mod+Shift+z")})`;
  };
  update();
  historyMoved.on(update);
  ownMoved.on(update);

  // A box of text has an undo of its own.
  const step = (/** @type {"undo" | "redo"} */ way) => (/** @type {Event} */ event) =>
    !isTyping(event) && !document.querySelector("dialog, .floating") && undoOrRedo(way);
  addEventListener(
    "keydown",
    keymap({
      "Mod+z": step("undo"),
      "Mod+Shift+z": step("redo"),
      "Mod+y": step("redo"),
      "Mod+k": openPalette,
      "Mod+.": () => togglePanel("entity"),
      F1: openHelp,
      F8: goToQuestion,
      Escape: () => !document.querySelector("dialog") && dismissToast(),
    }),
  );

  const drawer = iconButton("menu", "Tables", () => document.body.classList.toggle("drawer"));
  drawer.classList.add("drawer-button");
  return h(
    "header",
    { class: "topbar" },
    h(
      "div",
      {},
      drawer,
      h("a", { class: "brand", href: "#" }, h("img", { src: "icon.svg", alt: "" }), brand),
      light,
      fixed,
    ),
    h(
      "button",
      { class: "jump", "aria-label": "Go to", onclick: openPalette },
      icon("search"),
      h("span", {}, "Go to a table or a row"),
      h("kbd", {}, keyText("Mod+k")),
    ),
    h(
      "div",
      {},
      undo,
      redo,
      iconButton("warning", "Problems", () => togglePanel("problems")),
      iconButton("history", "History", () => togglePanel("history")),
      iconButton("panel", "Entity panel", () => togglePanel("entity"), "Mod+."),
      iconButton("theme", "Light or dark", toggleTheme),
      iconButton("help", "Keys", openHelp, "F1"),
    ),
  );
}
