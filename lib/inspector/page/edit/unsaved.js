// The edits that were not saved, each with its reason and what can be done about it.
/** @import {Cell, Value} from "../types.js" */
/** @import {Draft} from "../model/drafts.js" */
import { fieldColumns } from "../model/columns.js";
import { drafts, draftsChanged, dropDrafts, keepDrafts } from "../model/drafts.js";
import { presentPlace } from "../model/renames.js";
import { counted } from "../model/values.js";
import { messageOf, post } from "../net/api.js";
import { answers } from "../ui/answers.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { tray } from "../ui/toast.js";
import { holdKeys } from "../ui/typeahead.js";
import { edit } from "./editor.js";
import { conflictAnswers, conflictText, saveCell } from "./saving.js";

/** @param {Draft} draft @returns {Promise<Cell>} */
async function findCell(draft) {
  const { table: name, id } = draft;
  const { table, path } = presentPlace(name, draft.path);
  const column = table && fieldColumns(table).find((one) => one.path === path);
  if (!table || !column) throw new Error(`The database no longer has the ${table ? `field ${path}` : `table ${name}`}`);
  const { rows, asked } = await post("lookup", { table: table.name, id });
  if (!rows.length) throw new Error("The row has been deleted");
  return { table, column, row: { ...rows[0], asked } };
}

/** @param {Draft} draft @param {(cell: Cell) => unknown} use */
async function withCell(draft, use) {
  try {
    const cell = await findCell(draft);
    if (drafts.includes(draft)) await use(cell);
  } catch (error) {
    dropDrafts(draft);
    keepDrafts({ ...draft, conflict: undefined, reason: messageOf(error) });
  }
}

/** @param {Draft} draft @param {Value} expect */
const saveAgain = (draft, expect) =>
  withCell(draft, (cell) => {
    dropDrafts(draft);
    return saveCell(cell, { value: draft.value, text: draft.text, conflict: draft.conflict, expect });
  });

/** @param {Draft} draft */
const canBeSaved = (draft) => draft.value !== undefined && !draft.conflict;

/** @param {Draft} draft */
function card(draft) {
  const { title, text, reason, conflict } = draft;
  const discard = () => dropDrafts(draft);
  const editAgain = () =>
    holdKeys(() => withCell(draft, (cell) => edit(cell, typed.getBoundingClientRect(), { draft })));
  const typed = h("pre", {}, text);
  const choices = conflict
    ? conflictAnswers(conflict, (expect) => saveAgain(draft, expect), discard)
    : answers(
        canBeSaved(draft) && button("Save", () => saveAgain(draft, draft.expect), { look: "small" }),
        button("Edit again", editAgain, { look: "small" }),
        button("Discard", discard, { look: "small" }),
      );
  return h(
    "div",
    { class: "draft", role: "alert" },
    icon("warning"),
    h("p", {}, h("b", {}, `The ${title} was not saved. `), conflict ? conflictText(conflict) : reason),
    typed,
    choices,
  );
}

function summary() {
  const saveAll = async () => {
    for (const draft of drafts.filter(canBeSaved)) await saveAgain(draft, draft.expect);
  };
  return h(
    "header",
    {},
    h("b", {}, `${counted(drafts.length, "edit")} not saved`),
    drafts.some(canBeSaved) && answers(button("Save all", saveAll, { look: "small" })),
  );
}

export function showUnsaved() {
  const [head, list] = [h("div"), h("div", { class: "list" })];
  const element = h("section", { class: "unsaved-edits", "aria-label": "Edits that were not saved" }, head, list);
  /** A card lasts as long as its draft, so that a click or a selection in it does. @type {Map<Draft, HTMLElement>} */
  const cards = new Map();
  const update = () => {
    element.hidden = !drafts.length;
    fill(head, drafts.length > 1 && summary());
    for (const [draft, shown] of cards) {
      if (drafts.includes(draft)) continue;
      shown.remove();
      cards.delete(draft);
    }
    for (const draft of drafts.filter((one) => !cards.has(one))) {
      cards.set(draft, list.appendChild(card(draft)));
      list.scrollTop = list.scrollHeight;
    }
  };
  tray.prepend(element);
  draftsChanged.on(update);
  update();
}
