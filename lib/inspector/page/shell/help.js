// The dialog that lists the keys.
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { keyText } from "../ui/keys.js";

const KEYS = {
  Anywhere: [
    ["Go to a table or a row", "Mod+k"],
    ["New table, add column…", "Mod+k"],
    ["Undo this tab’s last edit", "Mod+z"],
    ["Redo", "Mod+Shift+z"],
    ["Go to a question’s buttons", "F8"],
    ["Show or hide the panel", "Mod+."],
    ["Run SQL, in its console", "Mod+Enter"],
    ["These keys", "F1"],
  ],
  Cells: [
    ["Edit, or just type", "Enter"],
    ["Save and move on", "Enter", "Tab"],
    ["Give up an edit", "Esc"],
    ["Clear", "Delete"],
    ["Cut, copy, paste", "Mod+x", "Mod+c", "Mod+v"],
    ["Follow a reference", "Alt+Enter"],
    ["Menu", "Shift+F10"],
  ],
  Rows: [
    ["Search", "Mod+f"],
    ["Go to a row number", "Mod+g"],
    ["Select", "Shift+Space"],
    ["Add", "Mod+Enter"],
    ["Insert above, below", "Mod+Shift+Enter", "Mod+Alt+Enter"],
    ["Move, or drag its number", "Alt+ArrowUp", "Alt+ArrowDown"],
    ["Duplicate", "Mod+d"],
    ["Delete", "Mod+Delete"],
  ],
  Tiles: [
    ["Pan, or the right button", "h"],
    ["Brush, rectangle, eraser", "b", "r", "e"],
    ["Pick a value, or Alt+click", "i"],
    ["Zoom, or the wheel", "+", "-"],
    ["Show everything", "0"],
    ["Use the tool at the cursor", "Space"],
  ],
};

export function openHelp() {
  if (document.querySelector("dialog")) return;
  const dialog = openDialog(
    "Keys",
    "sheet keys",
    h("h2", {}, "Keys"),
    h(
      "div",
      { class: "columns" },
      Object.entries(KEYS).map(([title, lines]) =>
        h(
          "section",
          {},
          h("h3", {}, title),
          lines.map(([label, ...chords]) =>
            h(
              "p",
              {},
              h("span", {}, label),
              chords.map((chord) => h("kbd", {}, keyText(chord))),
            ),
          ),
        ),
      ),
    ),
    h(
      "footer",
      {},
      button("Close", () => dialog.close()),
    ),
  );
}
