// What the pointer, the wheel and the keys do on the canvas.
/** @import {Gesture} from "./brush.js" */
/** @import {TileView} from "./view.js" */
import { showInPanel } from "../panel/panel.js";
import { keymap } from "../ui/keys.js";
import { isEmpty } from "./colours.js";

/** @typedef {"pan" | "brush" | "box" | "erase" | "pick"} Tool */
/** @type {{tool: Tool, label: string, chord: string, writes?: boolean}[]} */
export const TOOLS = [
  { tool: "pan", label: "Pan", chord: "h" },
  { tool: "brush", label: "Brush", chord: "b", writes: true },
  { tool: "box", label: "Rectangle", chord: "r", writes: true },
  { tool: "erase", label: "Eraser", chord: "e", writes: true },
  { tool: "pick", label: "Pick a value", chord: "i", writes: true },
];

/** Shows the topmost entity in a cell. @param {TileView} view @param {number[]} cell */
function inspectAt({ layers }, [x, y]) {
  const id = layers
    .filter(({ type, visible }) => visible && type === "ref")
    .map((layer) => layer.at(x, y))
    .findLast(Boolean);
  if (id) showInPanel(id);
}

/** @param {TileView} view @param {Tool} tool @param {number[]} cell @returns {Gesture | undefined} */
function apply(view, tool, cell) {
  const { active, brush } = view;
  if (tool === "pan") {
    inspectAt(view, cell);
    return undefined;
  }
  if (tool === "pick") {
    const value = active.at(cell[0], cell[1]);
    if (!isEmpty(value)) view.setValue(value);
    return undefined;
  }
  const value = tool === "erase" ? null : view.value;
  if (value === undefined) {
    view.showError(`Choose what to paint on ${active.name} first`);
    return undefined;
  }
  if (!active.visible) view.setVisible(active, true);
  if (tool === "box") return brush.box(cell, value);
  return brush.line(cell, value);
}

/** @param {TileView} view */
export function enableGestures(view) {
  const { canvas, camera } = view;
  const cellOf = (/** @type {MouseEvent} */ event) => camera.cellAt(event.offsetX, event.offsetY);
  /** @type {Gesture | undefined} */
  let gesture;
  /** The pointer's last event, while it drags the view. @type {PointerEvent | undefined} */
  let panning;
  const release = (/** @type {"end" | "cancel"} */ how) => () => {
    gesture?.[how]();
    gesture = undefined;
    panning = undefined;
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (gesture || panning) return;
    canvas.setPointerCapture(event.pointerId);
    if (event.button !== 0 || view.tool === "pan") panning = event;
    if (event.button === 0) gesture = apply(view, event.altKey && view.writable ? "pick" : view.tool, cellOf(event));
    view.point(cellOf(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    if (panning) {
      camera.pan(panning.clientX - event.clientX, panning.clientY - event.clientY);
      panning = event;
    }
    gesture?.move(cellOf(event));
    view.point(cellOf(event));
  });
  canvas.addEventListener("pointerup", release("end"));
  canvas.addEventListener("pointercancel", release("cancel"));
  canvas.addEventListener("pointerleave", () => view.point(null));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A pinch on a touchpad comes as small steps with Ctrl.
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey && Math.abs(event.deltaY) < 50 ? 5 : 1);
      camera.zoom(Math.exp(-pixels / 500), event.offsetX, event.offsetY);
      view.point(cellOf(event));
    },
    { passive: false },
  );

  const here = () => view.cursor ?? camera.cellAt(camera.width / 2, camera.height / 2);
  const walk = (/** @type {number} */ right, /** @type {number} */ down) => () => {
    const cell = [here()[0] + right, here()[1] + down];
    const [left, top] = camera.toScreen(cell[0] + 0.5, cell[1] + 0.5);
    const beyond = (/** @type {number} */ at, /** @type {number} */ size) => at - Math.max(32, Math.min(at, size - 32));
    camera.pan(beyond(left, camera.width), beyond(top, camera.height));
    view.point(cell);
  };
  const useTool = () => apply(view, view.tool, here())?.end();
  canvas.addEventListener(
    "keydown",
    keymap({
      ArrowLeft: walk(-1, 0),
      ArrowRight: walk(1, 0),
      ArrowUp: walk(0, -1),
      ArrowDown: walk(0, 1),
      Enter: useTool,
      " ": useTool,
      Escape: () => Boolean(gesture) && release("cancel")(),
    }),
  );
}
