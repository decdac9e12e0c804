// One grid, as tiles: holds what is chosen, and keeps the layers in sight current.
/** @import {Box, Layer, Value} from "../types.js" */
import { oncePerFrame, throttled } from "../model/pace.js";
import { amendRoute, route } from "../model/route.js";
import { changed, store } from "../model/store.js";
import { get, isDisconnected, messageOf } from "../net/api.js";
import { themeChanged } from "../shell/theme.js";
import { button, loading, notice } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { attempt, showError } from "../ui/toast.js";
import { Brush } from "./brush.js";
import { Camera } from "./camera.js";
import { buildControls } from "./controls.js";
import { drawTiles } from "./draw.js";
import { enableGestures } from "./gestures.js";
import { regionOf, TileLayer } from "./layer.js";

/** @typedef {{name: string, bounds: Box | null, layers: Layer[]}} GridInfo */

/** @param {string} grid @param {AbortSignal} lifetime @returns {Promise<GridInfo>} */
const describe = async (grid, lifetime) => (await get("grids", { grid }, lifetime)).grids[0];

/** A grid's size, or if that is vast or endless, the box around its content. @param {GridInfo} grid @returns {Box} */
function extentOf({ bounds, layers }) {
  const boxes = layers.flatMap(({ extent }) => (extent ? [extent] : []));
  if (bounds && (!boxes.length || Math.max(...bounds[1]) < 1024)) return bounds;
  if (!boxes.length)
    return [
      [0, 0],
      [31, 31],
    ];
  const corner = (/** @type {number} */ end, /** @type {typeof Math.min} */ extreme) =>
    [0, 1].map((axis) => extreme(...boxes.map((box) => box[end][axis])));
  return [corner(0, Math.min), corner(1, Math.max)];
}

export class TileView {
  canvas = h("canvas", { tabindex: 0, "aria-label": "Tiles" });
  overlay = h("div", { class: "overlay" });
  camera = new Camera();
  brush = new Brush(this);
  writable = !store.readOnly;
  /** It starts as a tool that writes nothing. @type {import("./gestures.js").Tool} */
  tool = "pan";
  /** @type {number[] | null} */
  cursor = null;
  /** @type {Map<TileLayer, Value>} */
  #values = new Map();
  #dismissError = () => {};

  /** @param {HTMLElement} element @param {GridInfo} grid @param {AbortSignal} lifetime */
  constructor(element, grid, lifetime) {
    this.element = element;
    this.lifetime = lifetime;
    this.name = grid.name;
    this.bounds = grid.bounds;
    const tiled = store.tables.has(`${grid.name}_layers`); // as an import of a Tiled map leaves
    this.layers = grid.layers.map((layer, rank) => new TileLayer(grid.name, layer, tiled, rank));
    this.active = this.layers.find(({ name }) => name === route.layer) ?? this.layers[0];
    const updateControls = buildControls(this);
    this.draw = oncePerFrame(() => {
      if (lifetime.aborted) return;
      drawTiles(this);
      updateControls();
    });
    this.load = throttled(() => this.#load(), 50, lifetime);
    enableGestures(this);

    const measure = () => {
      this.camera.width = this.canvas.clientWidth;
      this.camera.height = this.canvas.clientHeight;
    };
    const sizes = new ResizeObserver(() => {
      measure();
      this.point(null);
    });
    measure();
    this.camera.fit(extentOf(grid));
    sizes.observe(this.canvas);
    lifetime.addEventListener("abort", () => sizes.disconnect());
    themeChanged.on(this.draw, lifetime);
    changed.on((changes) => {
      for (const layer of this.layers)
        layer.stale ||= !changes || changes.some(({ table, box }) => table === layer.table && layer.touches(box));
      if (this.layers.some((layer) => layer.stale && layer.visible)) this.load();
    }, lifetime);
    this.canvas.ariaBusy = "true";
    this.canvas.focus();
  }

  async #load() {
    const region = regionOf(this.camera, this.bounds);
    try {
      await Promise.all(this.layers.map((layer) => layer.load(region, this.lifetime)));
      fill(this.overlay);
    } catch (error) {
      if (!isDisconnected(error))
        fill(this.overlay, notice("These cells cannot be shown", messageOf(error), button("Try again", this.load)));
    }
    this.canvas.ariaBusy = "false";
    this.draw();
  }

  /** What the brush puts down; undefined if nothing is chosen. @returns {Value} */
  get value() {
    const { type, common } = this.active;
    if (type === "bytes") return undefined;
    if (this.#values.has(this.active)) return this.#values.get(this.active);
    if (type === "bool") return true;
    if (!common.length) return /^[iuf]\d/.test(type) ? 1 : undefined;
    // The default is the layer's commonest value in sight. It is stored, so that it stays as the view moves.
    this.#values.set(this.active, common[0]);
    return common[0];
  }

  /** Shows what is wrong with painting, until another value or layer is chosen. @param {unknown} error */
  showError(error) {
    this.#dismissError();
    this.#dismissError = showError(error);
  }

  /** @param {Value} value */
  setValue(value) {
    this.#dismissError();
    this.#values.set(this.active, value);
    this.setTool(this.tool === "box" ? "box" : "brush");
  }

  /** @param {import("./gestures.js").Tool} tool */
  setTool(tool) {
    this.tool = tool;
    this.draw();
  }

  /** @param {TileLayer} layer */
  setActive(layer) {
    this.#dismissError();
    this.active = layer;
    amendRoute({ layer: layer.name });
    this.setVisible(layer, true);
  }

  /** @param {TileLayer} layer @param {boolean} visible */
  setVisible(layer, visible) {
    layer.visible = visible;
    this.point(this.cursor);
  }

  /** Moves the cursor, and catches up with the camera. @param {number[] | null} cell */
  point(cell) {
    this.cursor = cell && this.contains(cell) ? cell : null;
    this.load();
    this.draw();
  }

  /** @param {number[]} cell */
  contains(cell) {
    const { bounds } = this;
    return !bounds || cell.every((at, axis) => at >= bounds[0][axis] && at <= bounds[1][axis]);
  }

  /** Whether the grid has the cell, and it is on the canvas. @param {number[]} cell */
  shows(cell) {
    const [least, most] = this.camera.sight(this.bounds);
    return cell.every((at, axis) => at >= least[axis] && at <= most[axis]);
  }

  fit() {
    attempt(async () => {
      this.camera.fit(extentOf(await describe(this.name, this.lifetime)));
      this.point(null);
    });
  }
}

/** @param {HTMLElement} element @param {string} name @param {AbortSignal} lifetime */
export async function showTiles(element, name, lifetime) {
  fill(element, loading());
  try {
    const grid = await describe(name, lifetime);
    if (!lifetime.aborted) new TileView(element, grid, lifetime);
  } catch (error) {
    if (lifetime.aborted) return;
    fill(
      element,
      notice(
        "This grid cannot be shown",
        messageOf(error),
        button("Try again", () => showTiles(element, name, lifetime)),
      ),
    );
  }
}
