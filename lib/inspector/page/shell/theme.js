// Light or dark: the system's choice, until the user makes another.
import { recall, remember } from "../model/prefs.js";
import { Signal } from "../model/signal.js";

/** @type {Signal} */
export const themeChanged = new Signal();
const system = matchMedia("(prefers-color-scheme: dark)");
/** @returns {string} */
const chosen = () => recall("theme", "");

function apply() {
  document.documentElement.style.colorScheme = chosen();
  themeChanged.emit();
}

export function toggleTheme() {
  const dark = chosen() ? chosen() === "dark" : system.matches;
  // Coming back to what the system has means following it again.
  const other = dark ? "light" : "dark";
  remember("theme", dark === system.matches ? other : "");
  apply();
}

system.addEventListener("change", apply);
addEventListener("storage", (event) => {
  if (event.key === "taula:theme") apply();
});
apply();
