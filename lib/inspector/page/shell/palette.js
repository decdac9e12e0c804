// Going to any table, grid or entity, or starting a schema edit, by typing its name.
/** @import {Route} from "../model/route.js" */
/** @import {Command} from "../ui/menu.js" */
import { creationCommands, tableCommands } from "../design/tables.js";
import { go, route } from "../model/route.js";
import { gridNames, store, tablesWhere } from "../model/store.js";
import { counted } from "../model/values.js";
import { entityRoute } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { icon, kindIcon } from "../ui/icons.js";
import { among, entitiesOf, picker } from "../ui/picker.js";

/** The schema edits whose labels start with the text. @param {string} text */
function commandsFor(text) {
  const table = store.tables.get(route.table ?? "");
  const commands = [...creationCommands(), ...(table ? tableCommands(table).flat() : [])];
  return commands.flatMap((command) => {
    const matches = command && text.length > 2 && command.label.toLowerCase().startsWith(text.toLowerCase());
    return matches ? [{ label: command.label, value: command, mark: icon("settings"), note: "command" }] : [];
  });
}

/** @type {import("../ui/picker.js").Finder<Route | Command>} */
async function find(text) {
  const tables = tablesWhere(({ name }) => text.startsWith("$") || !name.startsWith("$"));
  /** @type {import("../ui/picker.js").Choice<Route>[]} */
  const places = [
    { label: "Overview", value: {}, mark: icon("overview") },
    { label: "SQL", value: { view: "sql" }, mark: icon("sql") },
    ...gridNames().map((grid) => ({ label: grid, value: { grid }, mark: icon("layer"), note: "grid" })),
    ...tables.map(({ name, kind, count }) => ({
      label: name,
      value: { table: name },
      mark: kindIcon(kind),
      note: counted(count, "row"),
    })),
  ];
  const found = among(places, text ? 8 : 50)(text);
  if (!text) return found;
  const entities = await entitiesOf(null, 30)(text);
  return {
    choices: [
      ...found.choices,
      ...commandsFor(text),
      ...entities.choices.map((one) => ({ ...one, value: entityRoute(one.value), mark: icon("follow") })),
    ],
    more: (found.more ?? 0) + (entities.more ?? 0),
  };
}

export function openPalette() {
  if (!store.loaded || document.querySelector("dialog")) return;
  const pick = (/** @type {Route | Command} */ to) => {
    dialog.close();
    if ("run" in to) to.run();
    else go(to);
  };
  const { element, focus } = picker({ label: "Go to a table or a row", find, pick });
  const dialog = openDialog("Go to", "palette", element);
  focus();
}
