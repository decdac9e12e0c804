// Which part of a grid is on the canvas.
/** @import {Box} from "../types.js" */

const LIMIT = 2 ** 31 - 2 ** 24; // cells are 32 bits, and a region reaches past the screen

export class Camera {
  /** The cell coordinates at the middle of the canvas. */
  x = 0;
  y = 0;
  z = 0;
  /** Pixels for each cell. */
  scale = 24;
  width = 1;
  height = 1;

  /** @param {number} x @param {number} y */
  toScreen(x, y) {
    return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
  }

  /** @param {number} left @param {number} top */
  toWorld(left, top) {
    return [this.x + (left - this.width / 2) / this.scale, this.y + (top - this.height / 2) / this.scale];
  }

  /** @param {number} left @param {number} top */
  cellAt(left, top) {
    return this.toWorld(left, top).map(Math.floor);
  }

  /**
   * The least and the greatest cell on the canvas. If there is none, the least is the greater.
   * @param {Box | null} bounds
   */
  sight(bounds) {
    return [
      this.cellAt(0, 0).map((at, axis) => Math.max(at, bounds?.[0][axis] ?? at)),
      this.cellAt(this.width, this.height).map((at, axis) => Math.min(at, bounds?.[1][axis] ?? at)),
    ];
  }

  /** @param {number} right @param {number} down In pixels. */
  pan(right, down) {
    this.x = Math.max(-LIMIT, Math.min(LIMIT, this.x + right / this.scale));
    this.y = Math.max(-LIMIT, Math.min(LIMIT, this.y + down / this.scale));
  }

  /** Keeps a point of the screen where it is. @param {number} factor */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    this.pan(left - this.width / 2, top - this.height / 2);
    this.scale = Math.max(1 / 1024, Math.min(128, this.scale * factor));
    this.pan(this.width / 2 - left, this.height / 2 - top);
  }

  /** @param {Box} box */
  fit([least, most]) {
    const [across, down] = [most[0] - least[0] + 1, most[1] - least[1] + 1];
    [this.x, this.y] = [least[0] + across / 2, least[1] + down / 2];
    this.scale = Math.min(48, (0.94 * this.width) / across, (0.94 * this.height) / down);
    this.zoom(1); // keeps the scale within its limits
  }
}
