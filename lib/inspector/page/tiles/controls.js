// What surrounds the canvas: the tools, the layers, the value to paint, and what is under the cursor.
/** @import {TileView} from "./view.js" */
import { newLayer, tableCommands } from "../design/tables.js";
import { parseNumber } from "../edit/numbers.js";
import { store } from "../model/store.js";
import { messageOf } from "../net/api.js";
import { button, iconButton, transientBadge } from "../ui/controls.js";
import { fill, h, refill, setText } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { isTyping, keymap } from "../ui/keys.js";
import { openMenu } from "../ui/menu.js";
import { choose, entitiesOf } from "../ui/picker.js";
import { boxOf } from "../ui/popover.js";
import { cssColour, isEmpty, valueText } from "./colours.js";
import { TOOLS } from "./gestures.js";

const SWATCHES = 48;

/** @param {TileView} view @param {() => void} chosen */
function valueControl(view, chosen) {
  const { type, name } = view.active;
  if (type === "bool") return h("p", {}, "The brush sets a cell, and the eraser clears it.");
  if (type === "bytes") return h("p", {}, "This layer is opaque, so it can only be erased.");
  if (type === "ref")
    return button("Choose an entity…", async (event) => {
      const id = await choose(boxOf(event), "Paint which entity?", entitiesOf());
      if (id) view.setValue(id);
    });
  const problem = h("div", { class: "problem", role: "alert" });
  const input = h("input", {
    "aria-label": "Value to paint",
    onkeydown: keymap({ Enter: chosen }),
    oninput: () => {
      try {
        view.setValue(type === "id" ? input.value : parseNumber({ name, type }, input.value));
        fill(problem);
      } catch (error) {
        view.setValue(undefined);
        fill(problem, messageOf(error));
      }
    },
  });
  return [input, problem];
}

/** @param {TileView} view */
function swatches(view) {
  const { active, value } = view;
  if (["bool", "bytes"].includes(active.type)) return [];
  const values = new Set([...active.common.slice(0, SWATCHES), ...(isEmpty(value) ? [] : [value])]);
  return [...values].sort((a, b) => valueText(active, a).localeCompare(valueText(active, b), "en", { numeric: true }));
}

/** @param {import("./layer.js").TileLayer} layer */
function layerMenu(layer) {
  const table = store.tables.get(layer.table);
  const commands = table ? tableCommands(table) : [];
  return commands.length > 0 && iconButton("more", `Change ${layer.name}`, (event) => openMenu(boxOf(event), commands));
}

/** @param {TileView} view @returns {() => void} Brings them up to date. */
export function buildControls(view) {
  const { camera, bounds } = view;
  const offered = TOOLS.filter(({ writes }) => view.writable || !writes);
  const tools = offered.map(({ tool, label, chord }) => iconButton(tool, label, () => view.setTool(tool), chord));
  const zoom = (/** @type {number} */ factor) => () => {
    camera.zoom(factor);
    view.point(null);
  };
  const depth = h("input", {
    type: "number",
    value: "0",
    min: bounds?.[0][2],
    max: bounds?.[1][2],
    "aria-label": "Depth",
    oninput: () => {
      if (!depth.value || !depth.validity.valid) return;
      camera.z = depth.valueAsNumber;
      view.point(null);
    },
  });
  const rows = view.layers.map((layer) => ({
    layer,
    shown: h("input", {
      type: "checkbox",
      "aria-label": `Show ${layer.name}`,
      onchange: (event) => view.setVisible(layer, event.target.checked),
    }),
    name: h("button", { title: `${layer.name} (${layer.type})`, onclick: () => view.setActive(layer) }, layer.name),
    under: h("small"),
  }));
  for (const { layer, shown } of rows)
    if (layer.tiled || layer.type === "bool") shown.style.accentColor = cssColour(layer, 1);
  const [entry, palette] = [h("div", { class: "entry" }), h("div", { class: "swatches" })];
  const warning = h("p", { class: "warning" }, "This layer is transient: it is never saved, and has no undo.");
  const [place, scale] = [h("span", { class: "count" }), h("span", { class: "end" })];
  const keys = keymap({
    ...Object.fromEntries(offered.map(({ tool, chord }) => [chord, () => view.setTool(tool)])),
    "+": zoom(1.5),
    "=": zoom(1.5),
    "-": zoom(1 / 1.5),
    0: () => view.fit(),
  });
  addEventListener(
    "keydown",
    (event) => {
      if (!isTyping(event) && !document.querySelector("dialog")) keys(event);
    },
    { signal: view.lifetime },
  );

  fill(
    view.element,
    h(
      "header",
      { class: "toolbar" },
      h("h1", {}, icon("layer"), h("span", {}, view.name)),
      h(
        "span",
        { class: "badge" },
        bounds
          ? bounds[1]
              .filter((most, axis) => axis < 2 || most)
              .map((most) => most + 1)
              .join(" × ")
          : "unbounded",
      ),
      h(
        "div",
        { class: "tools" },
        h("div", { class: "segments", role: "group", "aria-label": "Tool" }, tools),
        iconButton("minus", "Zoom out", zoom(1 / 1.5), "-"),
        iconButton("plus", "Zoom in", zoom(1.5), "+"),
        iconButton("fit", "Show everything", () => view.fit(), "0"),
      ),
    ),
    h(
      "div",
      { class: "tiles" },
      h("div", { class: "area" }, view.canvas, view.overlay),
      h(
        "div",
        { class: "side" },
        h("h3", {}, "Layers"),
        h(
          "ul",
          {},
          rows
            .map(({ layer, shown, name, under }) =>
              h("li", {}, shown, name, layer.transient && transientBadge(), under, layerMenu(layer)),
            )
            .reverse(),
        ),
        view.writable && button("New layer", () => newLayer(view.name), { icon: "plus", look: "quiet small" }),
        view.writable && [h("h3", {}, "Paint with"), entry, palette, warning],
      ),
    ),
    h("footer", { class: "status" }, bounds?.[1][2] !== 0 && h("label", {}, "z", depth), place, scale),
  );

  const swatch = (/** @type {unknown} */ value) => {
    const element = h(
      "button",
      { "aria-pressed": value === view.value, title: String(value), onclick: () => view.setValue(value) },
      valueText(view.active, value),
    );
    element.style.background = cssColour(view.active, value);
    return element;
  };
  return () => {
    const { active, cursor, value } = view;
    for (const [index, tool] of tools.entries()) tool.ariaPressed = String(offered[index].tool === view.tool);
    view.canvas.dataset.tool = view.tool;
    for (const { layer, shown, name, under } of rows) {
      const here = cursor && layer.visible && layer.at(cursor[0], cursor[1]);
      shown.checked = layer.visible;
      name.ariaPressed = String(layer === active);
      const hereText = isEmpty(here) ? "" : valueText(layer, here);
      setText(under, cursor ? hereText : layer.type);
    }
    refill(entry, active.name, () => valueControl(view, () => view.canvas.focus()));
    const input = entry.querySelector("input");
    if (input && input !== document.activeElement && value !== undefined) input.value = String(value);
    if (value !== undefined) entry.querySelector(".problem")?.replaceChildren();
    warning.hidden = !active.transient;
    const values = swatches(view);
    refill(palette, [active.name, value, values], () => values.map(swatch));
    setText(place, cursor ? `x ${cursor[0]}, y ${cursor[1]}` : "");
    setText(
      scale,
      camera.scale >= 1 ? `${Math.round(camera.scale)} px a cell` : `${Math.round(1 / camera.scale)} cells a pixel`,
    );
  };
}
