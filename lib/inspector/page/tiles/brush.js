// Painting. A stroke is sent as it is drawn, so that the program sees it, and is one undo step all the same.
/** @import {Box, Value} from "../types.js" */
/** @import {TileView} from "./view.js" */
import { commit } from "../model/edits.js";
import { newAction } from "../model/own.js";
import { throttled } from "../model/pace.js";

/** @typedef {{layer: import("./layer.js").TileLayer, value: Value, cells: Map<string, number[]>, box?: Box}} Stroke */
/** @typedef {{move: (cell: number[]) => void, end: () => Promise<void>, cancel: () => void}} Gesture */

export class Brush {
  /** Drawn over the layers until those have been read again. @type {Set<Stroke>} */
  unconfirmed = new Set();

  /** @param {TileView} view */
  constructor(view) {
    this.view = view;
  }

  /** @param {Value} value Null erases. */
  #begin(value) {
    const { active: layer, name: grid } = this.view;
    /** @type {Stroke} */
    const stroke = { layer, value, cells: new Map() };
    const action = newAction(`${value === null ? "Erase" : "Paint"} ${layer.name} of ${grid}`);
    let failed = false;
    this.unconfirmed.add(stroke);
    const send = async (/** @type {{cells: number[][]} | {box: Box}} */ where) => {
      try {
        const op = { op: "paint", grid, layer: layer.name, value, ...where };
        if (!failed) await commit(action, [op]);
      } catch (error) {
        failed = true;
        this.view.showError(error);
      }
    };
    const settle = async () => {
      layer.stale = true;
      await this.view.load();
      this.unconfirmed.delete(stroke);
      this.view.draw();
    };
    return { stroke, send, settle };
  }

  /** @param {number[]} start @param {Value} value @returns {Gesture} */
  line(start, value) {
    const { stroke, send, settle } = this.#begin(value);
    const { z } = this.view.camera;
    /** @type {number[][]} */
    const unsent = [];
    const flush = throttled(async () => {
      if (unsent.length) await send({ cells: unsent.splice(0) });
    }, 30);
    let last = start;
    const move = (/** @type {number[]} */ to) => {
      const length = Math.max(1, Math.abs(to[0] - last[0]), Math.abs(to[1] - last[1]));
      for (let along = 0; along <= length; along++) {
        const cell = last.map((from, axis) => Math.round(from + ((to[axis] - from) * along) / length));
        if (!this.view.shows(cell) || stroke.cells.has(String(cell))) continue;
        stroke.cells.set(String(cell), cell);
        unsent.push([...cell, z]);
      }
      last = to;
      flush();
    };
    const end = () => flush().then(settle);
    move(start);
    return { move, end, cancel: end };
  }

  /** @param {number[]} start @param {Value} value @returns {Gesture} */
  box(start, value) {
    const { stroke, send, settle } = this.#begin(value);
    const { bounds, camera } = this.view;
    const { z } = camera;
    const move = (/** @type {number[]} */ to) => {
      // The start was in sight when the drag began, even if the wheel has moved it out since.
      const [low, high] = camera.sight(null);
      const end = to.map((at, axis) => Math.max(low[axis], Math.min(at, high[axis])));
      const least = start.map((at, axis) => Math.max(Math.min(at, end[axis]), bounds?.[0][axis] ?? -Infinity));
      const most = start.map((at, axis) => Math.min(Math.max(at, end[axis]), bounds?.[1][axis] ?? Infinity));
      stroke.box =
        least[0] <= most[0] && least[1] <= most[1]
          ? [
              [...least, z],
              [...most, z],
            ]
          : undefined;
    };
    const finish = async () => {
      if (stroke.box) await send({ box: stroke.box });
      await settle();
    };
    move(start);
    return { move, end: finish, cancel: settle };
  }
}
