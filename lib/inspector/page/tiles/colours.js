// A colour for each value of a layer. The database has no pictures, so what matters is that values differ.
/** @import {Value} from "../types.js" */
import { nameOf } from "../model/names.js";
import { hueOf } from "../ui/controls.js";

/** @typedef {{name: string, type: string, tiled: boolean, rank: number}} Look `tiled`: the top four bits are flips. */

// The colours of the values from 1 up, which are most of what a small map has.
const FIRST = [
  [134, 184, 112],
  [94, 159, 212],
  [222, 196, 138],
  [140, 146, 158],
  [66, 133, 96],
  [214, 128, 92],
  [164, 128, 204],
  [228, 182, 70],
  [92, 190, 184],
  [216, 120, 160],
];

/** @param {Value} value */
export const isEmpty = (value) => !value || (typeof value === "string" && /^[0-]+$/.test(value));

/** @param {number} hue @param {number} light From 0 to 1. */
function fromHue(hue, light, strength = 0.5) {
  const spread = strength * Math.min(light, 1 - light);
  return [0, 8, 4].map((offset) => {
    const turn = (offset + hue / 30) % 12;
    return Math.round(255 * (light - spread * Math.max(-1, Math.min(turn - 3, 9 - turn, 1))));
  });
}

/** @param {Look} look @param {Value} value Not an empty one. @returns {number[]} Red, green and blue. */
export function colourOf({ name, type, tiled, rank }, value) {
  if (type === "bool") return fromHue(hueOf(name), 0.45);
  if (type[0] === "f") return fromHue(130 - (240 / Math.PI) * Math.atan(Number(value) || 0), 0.55);
  if (tiled) {
    // A map has hundreds of tiles. With a family of shades for each layer, its floors, walls and things stand apart.
    const shade = ((value & 0x0fffffff) * 0.618034) % 1;
    return fromHue(330 + rank * 53 + 30 * shade, 0.56 + 0.24 * ((shade * 7) % 1), 0.36);
  }
  // Each layer starts elsewhere in the list, so that its 1 shows on the 1 of the layer below.
  if (value >= 1 && value <= FIRST.length) return FIRST[(value - 1 + 5 * rank) % FIRST.length];
  const hue = typeof value === "number" ? (Math.abs(value) * 137.508) % 360 : hueOf(value);
  return fromHue(hue, 0.64 + 0.06 * (Math.floor(hue) % 3));
}

/** @param {Look} look @param {Value} value */
export const cssColour = (look, value) => `rgb(${colourOf(look, value).join(" ")})`;

/** @param {Look} look @param {Value} value */
export function valueText({ type, tiled }, value) {
  if (type === "ref") return value ? nameOf(value) : "none";
  if (!tiled || value < 2 ** 28) return String(value);
  return (value & 0x0fffffff) + ["↔", "↕", "⤡", "↻"].filter((_, bit) => (value >>> (31 - bit)) & 1).join("");
}
