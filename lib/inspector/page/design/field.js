// The controls that describe one field: a column, or a member of a struct.
/** @import {Field, Table} from "../types.js" */
/** @import {Design, Properties} from "./changes.js" */
import { tablesWhere } from "../model/store.js";
import { plainText } from "../model/values.js";
import { button, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { announce, dropDown, itemButtons, line, nameIn, textBox, tickBox } from "./form.js";
import { namesEditor } from "./names.js";

const TYPES = [
  ["text", "text"],
  ["i32", "i32: integer"],
  ["f32", "f32: decimal"],
  ["bool", "bool: yes or no"],
  ["enum", "enum: one of some names"],
  ["flags", "flags: any of some names"],
  ["ref", "ref: another row"],
  ["struct", "struct: several members"],
  ...["i8", "i16", "i64", "u8", "u16", "u32", "u64", "f64", "json", "bytes", "id", "chars"].map((type) => [type]),
];
const ON_DELETE = [
  ["unlink", "Clear the reference"],
  ["cascade", "Delete this row too"],
  ["restrict", "Forbid the delete"],
];
const INDEXES = [
  ["", "None"],
  ["plain", "Indexed"],
  ["unique", "Unique"],
];

const isNumberType = (/** @type {string} */ type) => /^[iuf]\d/.test(type);

/** Empty for a field that starts as zero or null, as one with no default does. @param {Field | undefined} field */
function defaultText(field) {
  if (!field || field.default_text !== undefined) return field?.default_text ?? "";
  const value = field.default ?? null;
  const isZero = !field.nullable && (!value || value === "0" || field.type === "id");
  const named = field.names?.find(({ name }) => name === value);
  if (isZero || named?.value === 0 || field.list || field.count || field.fields) return "";
  return plainText(value);
}

/** An open end is empty. @param {number | string | undefined} bound */
const boundText = (bound) => (bound === undefined || /inf/.test(String(bound)) ? "" : String(bound));

/** @param {HTMLInputElement} least @param {HTMLInputElement} most @returns {Properties} */
function rangeIn(least, most) {
  const [min, max] = [least.value.trim(), most.value.trim()];
  if (!min && !max) return {};
  const faulty = [min, max].find((text) => Number.isNaN(Number(text)));
  if (faulty) throw new Error(`The range takes numbers, and “${faulty}” is not one`);
  return { min: min ? Number(min) : "-inf", max: max ? Number(max) : "inf" };
}

/** @param {Field | undefined} old */
function targetBox(old) {
  const declared = old?.target_guessed ? "" : (old?.target ?? "");
  const names = tablesWhere(({ kind, name }) => ["record", "attribute"].includes(kind) && !name.startsWith("$")).map(
    ({ name }) => name,
  );
  const options = [...new Set([...names, declared])].filter(Boolean).map((name) => [name]);
  return dropDown("Target", [["", "Any table"], ...options], declared);
}

/** @param {Table} table @param {Field[]} old */
function membersEditor(table, old) {
  const list = h("ol", { class: "members" });
  /** @type {WeakMap<Element, () => Design>} */
  const readers = new WeakMap();
  const addMember = (/** @type {Field | undefined} */ member) => {
    const { name, type, details, read } = fieldControls(table, member, null);
    const show = (/** @type {boolean} */ shown) => {
      details.hidden = !shown;
      opener.ariaExpanded = String(shown);
    };
    const opener = iconButton("settings", "Details of member", () => show(Boolean(details.hidden)));
    const buttons = itemButtons(() => item, "member", adder);
    const item = h("li", {}, h("div", {}, name, type, opener, buttons), details);
    // These types are not complete without their details.
    type.addEventListener("input", () => {
      if (["enum", "flags", "ref", "struct", "chars"].includes(type.value)) show(true);
    });
    show(false);
    readers.set(item, read);
    list.append(item);
    return name;
  };
  const add = () => {
    addMember(undefined).focus();
    announce(list);
  };
  const adder = button("Add member", add, { icon: "plus", look: "quiet small" });
  for (const member of old) addMember(member);
  return {
    element: h("div", { class: "stack" }, list, adder),
    read: () => [...list.children].flatMap((item) => readers.get(item)?.() ?? []),
  };
}

/**
 * @param {Table} table @param {Field | undefined} old
 * @param {string | null} indexed The kind of index that a column has. Null for a member, which is offered none.
 * @returns {{name: HTMLInputElement, type: HTMLSelectElement, details: HTMLElement, read: () => Design}}
 */
export function fieldControls(table, old, indexed) {
  const isMember = indexed === null;
  const name = textBox(isMember ? "Member’s name" : "Name", old?.name, isMember ? "Name" : "");
  const type = dropDown(isMember ? "Member’s type" : "Type", TYPES, old?.type);
  const list = tickBox("List", old?.list, "It holds any number of values");
  const required = tickBox("Required", old?.required, "The tools refuse to leave it null");
  const nullable = tickBox("Can be null", old?.nullable, "It may have no value at all");
  const key = tickBox("Key", old?.key, "It tells the rows apart, together with any other key columns");
  const [min, max] = [textBox("Least", boundText(old?.min), "any"), textBox("Most", boundText(old?.max), "any")];
  const bytes = textBox("Most bytes", String(old?.max_bytes ?? 31));
  const fallback = textBox("Default", defaultText(old));
  const description = textBox("Description", old?.description);
  const index = dropDown("Index", INDEXES, indexed ?? "");
  const target = targetBox(old);
  const onDelete = dropDown("When the target is deleted", ON_DELETE, old?.on_target_destroy);
  const names = namesEditor(old);
  const members = membersEditor(table, old?.fields ?? []);

  const is = (/** @type {string[]} */ ...types) => types.includes(type.value);
  const isSingle = () => !list.box.checked && !old?.count && !is("struct");
  const isAlwaysNullable = () => isSingle() && is("text", "json", "ref");
  const canIndex = () => !isMember && isSingle() && table.kind !== "resource";
  const parts = {
    names: line("Names", names.element),
    members: line("Members", members.element),
    target: line("Target", target),
    onDelete: line("On its delete", onDelete),
    range: line("Range", min, "to", max),
    bytes: line("Most bytes", bytes),
    fallback: line("Default", fallback),
    index: line("Index", index),
  };
  const showWhatApplies = () => {
    parts.names.hidden = !is("enum", "flags");
    parts.members.hidden = !is("struct");
    parts.target.hidden = !is("ref");
    parts.onDelete.hidden = !is("ref");
    parts.range.hidden = !isNumberType(type.value);
    parts.bytes.hidden = !is("chars");
    parts.fallback.hidden = is("ref", "struct");
    parts.index.hidden = !canIndex();
    key.element.hidden = !canIndex();
    list.element.hidden = Boolean(old?.count);
    nullable.element.hidden = isAlwaysNullable();
  };
  const details = h(
    "div",
    { class: "details", oninput: showWhatApplies },
    line("", list.element, key.element, nullable.element, required.element),
    Object.values(parts),
    line("Description", description),
  );
  type.addEventListener("input", showWhatApplies);
  // An empty list does for null. Text that becomes a number stays nullable, so that its nulls can be kept.
  list.box.addEventListener("input", () => {
    if (list.box.checked && !old?.list) nullable.box.checked = false;
  });
  showWhatApplies();

  /** Only those that apply. @returns {Properties} */
  const properties = () => ({
    type: type.value,
    list: list.box.checked || undefined,
    key: (key.element.hidden ? old?.key : key.box.checked) || undefined,
    nullable: (!nullable.element.hidden && nullable.box.checked) || undefined,
    required: required.box.checked || undefined,
    default: (!parts.fallback.hidden && fallback.value) || undefined,
    description: description.value || undefined,
    ...(!parts.range.hidden && rangeIn(min, max)),
    ...(is("enum", "flags") && { names: names.read() }),
    ...(is("chars") && { max_bytes: bytes.value.trim() }),
    ...(is("ref") && { target: target.value || undefined, on_target_destroy: onDelete.value }),
  });
  const before = old && { name: old.name, ...properties() };
  const read = () => ({
    old,
    before,
    now: { name: nameIn(name, isMember ? "each member a name" : "the column a name"), ...properties() },
    index: parts.index.hidden ? "" : index.value,
    members: is("struct") ? members.read() : [],
  });
  return { name, type, details, read };
}
