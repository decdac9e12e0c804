// The cells of one layer that are in sight, as values and as a picture with a pixel for each.
/** @import {Box, Layer, Value} from "../types.js" */
/** @import {Camera} from "./camera.js" */
import { get } from "../net/api.js";
import { colourOf, isEmpty } from "./colours.js";

/** @typedef {{x: number, y: number, z: number, width: number, height: number, step: number}} Region */

const FINEST = 400; // samples along the screen's longer side
const SNAP = 32; // so that a small pan needs nothing new

/**
 * The cells to read. When zoomed far out, only one in every `step` is sampled.
 * @param {Camera} camera @param {Box | null} bounds @returns {Region}
 */
export function regionOf(camera, bounds) {
  const [least, most] = camera.sight(bounds);
  const step = 2 ** Math.ceil(Math.log2(Math.max(1, (most[0] - least[0]) / FINEST, (most[1] - least[1]) / FINEST)));
  const [x, y] = least.map((at) => Math.floor(at / step / SNAP) * SNAP * step);
  const [width, height] = [most[0] - x, most[1] - y].map(
    (span) => Math.max(1, Math.ceil((span + 1) / step / SNAP)) * SNAP,
  );
  return { x, y, z: camera.z, width, height, step };
}

export class TileLayer {
  visible = true;
  stale = true;
  /** @type {Region} */
  region = { x: 0, y: 0, z: 0, width: 0, height: 0, step: 1 };
  /** The values in the region, the commonest first. @type {Value[]} */
  common = [];
  picture = document.createElement("canvas");
  /** @type {Value[]} */
  #values = [];

  /** @param {string} grid @param {Layer} layer @param {boolean} tiled @param {number} rank */
  constructor(grid, { name, table, type, transient }, tiled, rank) {
    this.grid = grid;
    this.name = name;
    this.table = table;
    this.type = type;
    this.transient = transient;
    this.tiled = tiled && type === "u32";
    this.rank = rank;
  }

  /** @param {number} x @param {number} y @returns {Value} Undefined if it has not been read. */
  at(x, y) {
    const { region } = this;
    const [column, row] = [(x - region.x) / region.step, (y - region.y) / region.step].map(Math.floor);
    return column >= 0 && column < region.width ? this.#values[row * region.width + column] : undefined;
  }

  /** Whether a change there shows. @param {Box | null | undefined} box */
  touches(box) {
    const { x, y, z, width, height, step } = this.region;
    return (
      !box ||
      [
        [x, width * step],
        [y, height * step],
        [z, 1],
      ].every(([from, span], axis) => box[1][axis] >= from && box[0][axis] < from + span)
    );
  }

  /** @param {Region} region @param {AbortSignal} lifetime */
  async load(region, lifetime) {
    if (!this.visible || (!this.stale && JSON.stringify(region) === JSON.stringify(this.region))) return;
    this.stale = false;
    const { runs } = await get("cells", { grid: this.grid, layer: this.name, ...region }, lifetime).catch((error) => {
      this.stale = true;
      throw error;
    });
    const image = new ImageData(region.width, region.height);
    const pixels = new Uint32Array(image.data.buffer);
    /** @type {Map<Value, {pixel: number, count: number}>} */
    const seen = new Map();
    this.#values = new Array(pixels.length);
    let end = 0;
    for (let run = 0; run < runs.length; run += 2) {
      const [value, count] = [runs[run], runs[run + 1]];
      const start = end;
      end += count;
      this.#values.fill(value, start, end);
      if (isEmpty(value)) continue;
      const known = seen.get(value) ?? {
        pixel: new Uint32Array(Uint8Array.of(...colourOf(this, value), 255).buffer)[0],
        count: 0,
      };
      known.count += count;
      seen.set(value, known);
      pixels.fill(known.pixel, start, end);
    }
    this.common = [...seen].sort((a, b) => b[1].count - a[1].count).map(([value]) => value);
    this.region = region;
    Object.assign(this.picture, { width: region.width, height: region.height });
    this.picture.getContext("2d")?.putImageData(image, 0, 0);
  }
}
