// The SQL console.
/** @import {Grid} from "../grid/grid.js" */
/** @import {Result} from "../types.js" */
import { tellDone } from "../edit/undo.js";
import { copySelection } from "../grid/copy.js";
import { keepSqlDraft, sqlDraft } from "../model/drafts.js";
import { runSql } from "../model/edits.js";
import { recall, remember } from "../model/prefs.js";
import { tablesWhere } from "../model/store.js";
import { clipped, counted } from "../model/values.js";
import { ApiError, messageOf } from "../net/api.js";
import { button, loading, notice } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { keymap, keyText } from "../ui/keys.js";
import { among, choose } from "../ui/picker.js";
import { boxOf } from "../ui/popover.js";
import { attempt } from "../ui/toast.js";
import { showResult } from "./results.js";

const LIMIT = 10_000;
const recent = () => recall("sql:recent", /** @type {string[]} */ ([]));
const oneLine = (/** @type {string} */ sql) => sql.replace(/\s+/g, " ").trim();

function example() {
  const name = tablesWhere(({ kind, count }) => kind === "record" && count)[0]?.name ?? "$catalog";
  return `SELECT * FROM "${name.replaceAll('"', '""')}" LIMIT 100`;
}

/**
 * @param {string} text All that the editor held. @param {number} start Where the SQL that was run begins in it.
 * @param {unknown} error
 * @returns {number | undefined} Where in `text` the fault is.
 */
function findFault(text, start, error) {
  const offset = error instanceof ApiError ? error.details.offset : undefined;
  if (offset === undefined) return undefined;
  const at = start + new TextDecoder().decode(new TextEncoder().encode(text.slice(start)).slice(0, offset)).length;
  // The start of a statement may be a comment above it.
  const comments = /^(\s|--.*|\/\*[^]*?\*\/)*/.exec(text.slice(at));
  return at + (comments?.[0].length ?? 0);
}

/** @param {string} text @param {number} at */
function placeText(text, at) {
  const lines = text.slice(0, at).split("\n");
  return ` (line ${lines.length}, column ${lines[lines.length - 1].length + 1})`;
}

/** @param {HTMLElement} element @param {AbortSignal} lifetime */
export function showConsole(element, lifetime) {
  const output = h(
    "div",
    { class: "body results" },
    notice(
      "Every table, link and layer is a table in SQL",
      `${keyText("Mod+Enter")} runs the selection, or else everything. What a run writes is one undo step.`,
    ),
  );
  const [tabs, summary] = [h("span", { class: "segments" }), h("span", { class: "count" })];
  let shown = new AbortController();
  /** @type {Grid | undefined} */
  let grid;

  const clear = () => {
    shown.abort();
    shown = new AbortController();
    copy.hidden = true;
    fill(summary);
  };
  /** @param {Result} result @param {number} milliseconds @param {boolean} reshaped Whether the run changed only tables. */
  const present = (result, milliseconds, reshaped) => {
    clear();
    const effect = reshaped ? "Done" : `${counted(result.changes, "row")} changed`;
    const rows = result.columns.length ? counted(result.rows.length, "row") : effect;
    fill(summary, `${result.cut ? "The first " : ""}${rows} · ${Math.round(milliseconds)} ms`);
    if (!result.rows.length) return fill(output, notice(result.columns.length ? "No rows" : rows, result.note));
    grid = showResult(output, result, AbortSignal.any([lifetime, shown.signal]));
    copy.hidden = false;
  };
  const run = async () => {
    const { selectionStart, selectionEnd, value } = editor;
    const start = selectionStart < selectionEnd ? selectionStart : 0;
    const sql = value.slice(selectionStart, selectionEnd) || value;
    if (runner.disabled || !sql.trim()) return;
    runner.disabled = true;
    clear();
    fill(tabs);
    fill(output, loading("Running…"));
    try {
      const began = performance.now();
      const written = await runSql(`SQL: ${clipped(oneLine(sql), 60)}`, sql, LIMIT);
      const { results, changes } = written;
      const taken = performance.now() - began;
      remember("sql:recent", [...new Set([sql, ...recent()])].slice(0, 50));
      const reshaped = !changes && written.action.steps.length > 0;
      if (changes) tellDone(`Changed ${counted(changes, "row")}`, written);
      else if (reshaped) tellDone("Changed the schema", written);
      if (lifetime.aborted) return;
      const buttons = results.map((result, index) =>
        button(
          `Result ${index + 1}`,
          () => {
            for (const one of buttons) one.ariaPressed = String(one === buttons[index]);
            present(result, taken, reshaped);
          },
          { look: "quiet small" },
        ),
      );
      fill(tabs, buttons.length > 1 && buttons);
      if (buttons.length) buttons[buttons.length - 1].click();
      else fill(output, notice("There was no statement to run"));
    } catch (error) {
      const fault = findFault(value, start, error);
      const place = fault === undefined ? "" : placeText(value, fault);
      fill(output, h("div", { class: "problem", role: "alert" }, messageOf(error) + place));
      // The caret must not jump under someone who has typed on.
      if (fault !== undefined && editor.value === value) {
        editor.focus();
        editor.setSelectionRange(fault, fault); // a selection would be what runs next
      }
    } finally {
      runner.disabled = false;
    }
  };
  const recallOne = async (/** @type {DOMRect} */ anchor) => {
    const sql = await choose(
      anchor,
      "Recent statements",
      among(recent().map((value) => ({ label: oneLine(value), value }))),
    );
    if (!sql) return;
    // It is added after what is there, so that no draft is lost, and selected, so that it runs alone.
    if (editor.value.trim()) editor.value = `${editor.value.trimEnd().replace(/;?$/, ";")}\n`;
    editor.setRangeText(sql, editor.value.length, editor.value.length, "select");
    keepSqlDraft(editor.value);
    editor.focus();
  };
  const copyAll = async () => {
    grid?.select({ row: 0, column: 0 }, { row: Infinity, column: Infinity });
    if (grid) await copySelection(grid, true);
  };

  const editor = h(
    "textarea",
    {
      class: "sql code",
      "aria-label": "SQL",
      spellcheck: "false",
      oninput: () => keepSqlDraft(editor.value),
      onkeydown: keymap({ "Mod+Enter": run }),
    },
    sqlDraft() ?? example(),
  );
  const runner = button("Run", run, { icon: "play", look: "primary", chord: "Mod+Enter" });
  const copy = button("Copy all", () => attempt(copyAll), { icon: "copy", look: "quiet" });
  copy.hidden = true;
  fill(
    element,
    h(
      "header",
      { class: "toolbar" },
      h("h1", {}, icon("sql"), "SQL"),
      h(
        "div",
        { class: "tools" },
        copy,
        button("Recent", (event) => recallOne(boxOf(event)), { icon: "history", look: "quiet" }),
        runner,
      ),
    ),
    editor,
    h("div", { class: "area" }, output),
    h("footer", { class: "status" }, tabs, summary),
  );
  editor.focus();
  // Typing replaces the example, and goes on from a draft.
  editor.setSelectionRange(editor.value === example() ? 0 : editor.value.length, editor.value.length);
}
