// Draws a grid's layers on the canvas.
/** @import {Value} from "../types.js" */
/** @import {TileView} from "./view.js" */
/** @import {TileLayer} from "./layer.js" */
import { clipped } from "../model/values.js";
import { cssColour, isEmpty, valueText } from "./colours.js";

/** @typedef {CanvasRenderingContext2D} Pen */

/**
 * On whole pixels, so that neighbours leave no seam.
 * @param {TileView} view @param {number[]} least @param {number[]} most
 */
function rectOf({ camera }, least, most) {
  const [left, top] = camera.toScreen(least[0], least[1]).map(Math.round);
  const [right, bottom] = camera.toScreen(most[0] + 1, most[1] + 1).map(Math.round);
  return /** @type {const} */ ([left, top, Math.max(1, right - left), Math.max(1, bottom - top)]);
}

/** A canvas does not resolve the theme's colours, and an element does. @param {HTMLElement} canvas */
function themeOf(canvas) {
  const { color, borderTopColor, borderLeftColor, outlineColor, fontFamily } = getComputedStyle(canvas);
  return { lines: color, ground: borderTopColor, edge: borderLeftColor, accent: outlineColor, fontFamily };
}

/**
 * @param {TileView} view @param {TileLayer} layer
 * @param {(value: Value, x: number, y: number) => void} visit At its middle.
 */
function eachFilled(view, layer, visit) {
  const [least, most] = view.camera.sight(view.bounds);
  for (let y = least[1]; y <= most[1]; y++)
    for (let x = least[0]; x <= most[0]; x++) {
      const value = layer.at(x, y);
      if (isEmpty(value)) continue;
      const [across, down] = view.camera.toScreen(x + 0.5, y + 0.5);
      visit(value, across, down);
    }
}

/**
 * Whether a layer is drawn as small marks, which leave the layers below visible: entities, and bits over another layer.
 * @param {TileView} view @param {TileLayer} layer
 */
const asMarks = ({ camera }, { type, rank }) => camera.scale >= 12 && (type === "ref" || (type === "bool" && rank > 0));

/** @param {Pen} pen @param {TileView} view @param {TileLayer} layer */
function drawMarks(pen, view, layer) {
  const { scale } = view.camera;
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.5 });
  eachFilled(view, layer, (value, x, y) => {
    pen.fillStyle = cssColour(layer, value);
    if (layer.type === "bool") return pen.fillRect(x - scale / 4, y - scale / 4, scale / 2, scale / 2);
    pen.beginPath();
    pen.arc(x, y, scale * 0.45, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    pen.fillStyle = "#000c";
    if (scale >= 16)
      pen.fillText(clipped(valueText(layer, value), Math.floor(scale / 8) + 1).replace("…", ""), x, y + 1, scale * 0.8);
  });
}

/** @param {Pen} pen @param {TileView} view @param {TileLayer} layer @param {string} ground */
function drawLayer(pen, view, layer, ground) {
  const { x, y, z, width, height, step } = layer.region;
  if (!width || z !== view.camera.z) return;
  if (asMarks(view, layer)) drawMarks(pen, view, layer);
  else pen.drawImage(layer.picture, ...rectOf(view, [x, y], [x + width * step - 1, y + height * step - 1]));
  for (const stroke of view.brush.unconfirmed) {
    if (stroke.layer !== layer) continue;
    pen.fillStyle = isEmpty(stroke.value) ? ground : cssColour(layer, stroke.value);
    for (const cell of stroke.cells.values()) pen.fillRect(...rectOf(view, cell, cell));
    if (stroke.box) pen.fillRect(...rectOf(view, ...stroke.box));
  }
}

/** @param {Pen} pen @param {TileView} view */
function drawLines(pen, view) {
  const { camera } = view;
  const [least, most] = view.camera.sight(view.bounds);
  if (least[0] > most[0] || least[1] > most[1]) return;
  const [left, top, width, height] = rectOf(view, least, most);
  for (let x = least[0]; x <= most[0]; x++) pen.fillRect(Math.round(camera.toScreen(x, 0)[0]), top, 1, height);
  for (let y = least[1]; y <= most[1]; y++) pen.fillRect(left, Math.round(camera.toScreen(0, y)[1]), width, 1);
}

/** @param {TileView} view */
export function drawTiles(view) {
  const { canvas, camera, bounds, cursor, active } = view;
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  const theme = themeOf(canvas);
  canvas.width = Math.round(camera.width * devicePixelRatio);
  canvas.height = Math.round(camera.height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.imageSmoothingEnabled = false;
  pen.fillStyle = theme.ground;
  pen.fillRect(...(bounds ? rectOf(view, ...bounds) : /** @type {const} */ ([0, 0, camera.width, camera.height])));
  const size = Math.min(12, Math.max(9, camera.scale / 3));
  Object.assign(pen, { font: `${size}px ${theme.fontFamily}`, textAlign: "center", textBaseline: "middle" });
  const shown = view.layers.filter((layer) => layer.visible);
  for (const layer of shown.filter((one) => !asMarks(view, one))) {
    // What lies over the layer being painted must not hide it.
    pen.globalAlpha = layer.rank > active.rank && view.tool !== "pan" ? 0.25 : 1;
    drawLayer(pen, view, layer, theme.ground);
  }
  Object.assign(pen, { globalAlpha: 1, fillStyle: theme.lines });
  if (camera.scale >= 8) drawLines(pen, view);
  pen.fillStyle = "#000a";
  if (camera.scale >= 26 && active.visible && !["bool", "ref"].includes(active.type))
    eachFilled(view, active, (value, x, y) =>
      pen.fillText(clipped(valueText(active, value), camera.scale / 4), x, y + 1, camera.scale - 3),
    );
  for (const layer of shown.filter((one) => asMarks(view, one))) drawLayer(pen, view, layer, theme.ground);
  Object.assign(pen, { strokeStyle: theme.edge, lineWidth: 1 });
  if (bounds) pen.strokeRect(...rectOf(view, ...bounds));
  Object.assign(pen, { strokeStyle: theme.accent, lineWidth: 2 });
  if (cursor) pen.strokeRect(...rectOf(view, cursor, cursor));
}
