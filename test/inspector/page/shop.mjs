// The tests' database, in the text format: a field of every kind, each policy of deleting, and hostile names.

export const MARKUP = '<img src="icon.svg" class="planted"><b class="planted">&amp;</b>';
export const id = (number) => `00000000-0000-0000-0000-${String(number).padStart(12, "0")}`;
export const [ARROW, BOW, CLOAK, TOOL, WEAPON, STRING, SMITH, ODD] = [1, 2, 3, 4, 5, 6, 7, 8].map(id);

const key = { name: "name", type: "text", key: true };

export const shop = {
  taula: 1,
  content: [
    {
      table: "items",
      fields: [
        key,
        { name: "price", type: "i32", min: 0, max: 1000, default: 10 },
        { name: "sold", type: "bool" },
        {
          name: "rarity",
          type: "enum",
          names: [
            ["common", 0],
            ["rare", 1],
            ["epic", 2],
          ],
        },
        { name: "kind", type: "ref", target: "kinds", on_target_destroy: "restrict" },
        { name: "note", type: "text" },
        { name: "stock", type: "i64", nullable: true },
        {
          name: "traits",
          type: "flags",
          names: [
            ["heavy", 1],
            ["sharp", 2],
          ],
        },
        { name: "extra", type: "json" },
        { name: "codes", type: "u64", list: true },
        {
          name: "size",
          type: "struct",
          fields: [
            { name: "x", type: "f32" },
            { name: "y", type: "f32" },
          ],
        },
      ],
      rows: [
        { $id: ARROW, name: "arrow", price: 2, kind: WEAPON, note: "=1+1", stock: -5 },
        { $id: BOW, name: "bow", price: 80, rarity: "rare", kind: WEAPON, note: 'two\r\n"lines"' },
        { $id: CLOAK, name: "cloak", price: 35 },
      ],
    },
    {
      table: "kinds",
      fields: [key],
      rows: [
        { $id: TOOL, name: "tool" },
        { $id: WEAPON, name: "weapon" },
      ],
    },
    {
      table: "parts",
      fields: [key, { name: "item", type: "ref", target: "items", on_target_destroy: "cascade" }],
      rows: [{ $id: STRING, name: "string", item: BOW }],
    },
    { table: "traders", fields: [key], rows: [{ $id: SMITH, name: "smith" }] },
    {
      table: MARKUP,
      fields: [
        key,
        { name: MARKUP, type: "enum", names: [[MARKUP, 0]], description: MARKUP },
        { name: "a.b:c", type: "i32" },
        { name: "self", type: "ref", target: MARKUP },
      ],
      rows: [{ $id: ODD, name: MARKUP, "a.b:c": 7, self: ODD }],
    },
    { table: "wishes", fields: [key, { name: "count", type: "i32" }], rows: [] },
    { attribute: "cursed", fields: [{ name: "power", type: "i32" }], rows: [] },
    { resource: "rules", fields: [{ name: "tax", type: "f64" }], rows: [{ tax: 0.5 }] },
    { link: "sells", inverse_name: "sold_by", edges: [{ from: SMITH, to: BOW }] },
    { layer: "floor", grid: "room", width: 9, height: 9, depth: 1, type: "u8", size: 1, chunks: [] },
    { layer: "solid", grid: "room", width: 9, height: 9, depth: 1, chunks: [] },
  ],
};

/** A long table, whose row with the id N is "entry N" with the amount N. */
export const ledger = (count) => ({
  taula: 1,
  content: [
    {
      table: "ledger",
      fields: [key, { name: "amount", type: "i32" }, { name: "note", type: "text" }],
      rows: Array.from({ length: count }, (_, at) => ({ $id: id(at + 1), name: `entry ${at + 1}`, amount: at + 1 })),
    },
  ],
});
