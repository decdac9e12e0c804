// Dialogs that edit the schema, and the controls in them.
/** @import {Op} from "../types.js" */
/** @import {Child} from "../ui/dom.js" */
import { tellDone } from "../edit/undo.js";
import { messageOf } from "../net/api.js";
import { button, iconButton } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h, within } from "../ui/dom.js";
import { keymap } from "../ui/keys.js";
import { abandonKeys, holdKeys } from "../ui/typeahead.js";
import { preview, reshape } from "./reshape.js";

/** @param {string} label @param {string} [value] @param {string} [placeholder] */
export const textBox = (label, value = "", placeholder = "") =>
  h("input", { "aria-label": label, value, placeholder, spellcheck: "false", autocomplete: "off" });

/** @param {string} label @param {string[][]} options Each a value and its text. @param {string} [chosen] */
export const dropDown = (label, options, chosen) =>
  h(
    "select",
    { "aria-label": label },
    options.map(([value, text]) => new Option(text ?? value, value, false, value === chosen)),
  );

/** @param {string} label @param {boolean | undefined} checked @param {string} explanation */
export function tickBox(label, checked, explanation) {
  const box = h("input", { type: "checkbox", checked });
  return { box, element: h("label", { class: "tick", title: explanation }, box, label) };
}

/** One line of a form. @param {string} label @param {...Child} controls */
export const line = (label, ...controls) => h("div", { class: "line" }, h("span", {}, label), h("div", {}, controls));

/** @param {HTMLInputElement} box @param {string} [what] */
export function nameIn(box, what = "a name") {
  if (!box.value.trim()) throw new Error(`Give ${what}`);
  // A name that a program has chosen may have spaces around it.
  return box.value === box.defaultValue ? box.value : box.value.trim();
}

/** Tells the form of a change that no control has announced. @param {Element} element */
export const announce = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/**
 * Buttons that move an item of a list among its siblings, or remove it.
 * @param {() => HTMLElement} item @param {string} noun @param {HTMLElement} heir Gets the focus after a removal.
 */
export function itemButtons(item, noun, heir) {
  // The neighbour is what moves, so that the button keeps the focus.
  const up = () => {
    const neighbour = item().previousElementSibling;
    if (neighbour) item().after(neighbour);
    announce(heir);
  };
  const down = () => {
    const neighbour = item().nextElementSibling;
    if (neighbour) item().before(neighbour);
    announce(heir);
  };
  const remove = () => {
    item().remove();
    heir.focus();
    announce(heir);
  };
  return [
    iconButton("earlier", `Move ${noun} up`, up),
    iconButton("later", `Move ${noun} down`, down),
    iconButton("close", `Remove ${noun}`, remove),
  ];
}

/**
 * @typedef {object} Edit
 * @property {string} label Of its undo step.
 * @property {Op[]} ops
 * @property {string} [column] The path to put the cursor on.
 * @property {string} [done] A message that offers to undo it.
 * @property {() => void} [after]
 */

/**
 * @typedef {object} Form
 * @property {string} title
 * @property {Child[]} content
 * @property {string} action The label of its button.
 * @property {() => Edit} read Throws an Error that says what is missing.
 * @property {(effect: import("./reshape.js").Effect) => string} [explain] With this, the edit is previewed.
 * @property {boolean} [drops] It has nothing to fill in, so the preview comes at once.
 */

const PREVIEW_AFTER = 400; // milliseconds without typing

/** @param {Form} form */
export function openForm({ title, content, action, read, explain, drops = false }) {
  const outcome = h("p", { class: "outcome", role: "status" });
  let timer = 0;
  /** Counts what has made a preview out of date. */
  let changes = 0;
  const report = (/** @type {string} */ text, refused = false) => {
    fill(outcome, text);
    outcome.classList.toggle("refused", refused);
    outcome.ariaBusy = "false";
  };
  const showPreview = async () => {
    const asked = changes;
    /** @type {Op[]} */
    let ops = [];
    try {
      ({ ops } = read());
    } catch {
      // A form that is not finished is not faulted until it is sent.
    }
    if (!explain || !ops.length || !dialog.open) return report("");
    try {
      const effect = await preview(ops);
      if (asked !== changes) return;
      report(explain(effect));
      if (!drops) return;
      proceed.disabled = false;
      proceed.focus();
    } catch (error) {
      if (asked === changes) report(messageOf(error), true);
    }
  };
  const forgetPreview = () => {
    changes++;
    clearTimeout(timer);
  };
  const previewSoon = () => {
    forgetPreview();
    outcome.ariaBusy = "true";
    timer = setTimeout(showPreview, PREVIEW_AFTER);
  };
  let sending = false;
  // Keys wait, since they are for the table as it will be.
  const send = () =>
    holdKeys(async () => {
      if (sending || proceed.disabled) return;
      sending = true;
      forgetPreview();
      try {
        const { label, ops, column, done, after } = read();
        const written = ops.length > 0 && (await reshape(label, ops, column));
        dialog.close();
        await closed;
        after?.();
        if (written && done) tellDone(done, written);
      } catch (error) {
        abandonKeys();
        if (!dialog.open) throw error;
        report(messageOf(error), true);
      } finally {
        sending = false;
      }
    });

  const cancel = button("Cancel", () => dialog.close());
  const proceed = button(action, send, { look: drops ? "danger" : "primary" });
  const body = h("div", { class: "lines", oninput: previewSoon }, content);
  const footer = h("footer", {}, cancel, proceed);
  const dialog = openDialog(title, "sheet form", h("h2", {}, title), content.length > 0 && body, outcome, footer);
  const closed = new Promise((resolve) => dialog.addEventListener("close", resolve));
  const enter = (/** @type {Event} */ event) => !within(event, "button") && send();
  dialog.addEventListener("keydown", keymap({ Enter: enter, "Mod+Enter": send }));
  if (drops) {
    proceed.disabled = true;
    cancel.focus();
    report("Looking at what this would do…");
    showPreview();
  } else {
    body.querySelector("input")?.focus();
    body.querySelector("input")?.select();
  }
}
