local check = require("check")
local host = require("host")
local null = require("taula").null
local hosted, equal, fails = check.hosted, check.equal, check.fails

hosted("every type of field goes in and comes out", function(world)
  local samples, sword = world.table("samples"), world.table("items"):insert({ name = "sword" })
  local row = {
    flag = true, i8 = -128, i16 = -32768, i32 = -2147483648, i64 = math.mininteger,
    u8 = 255, u16 = 65535, u32 = 4294967295, u64 = -1, f32 = 0.5, f64 = 0.1,
    text = 'é "\\\n', json = '{"a":[1,null]}', code = "abc", bytes = "\0\255",
    item = sword, guid = "01234567-89ab-cdef-0123-456789abcdef", colour = "blue", traits = { "sharp", "rare" },
    at = { x = 1.0, y = -2.0 }, pair = { 1, 2 }, slots = { null, sword }, words = { "a", null, "" },
    moods = { {}, { "heavy", 64 } }, drops = { { what = "gold", odds = { 1, 2 } }, { odds = {} } },
    kit = { sword, null, sword }, limit = 0, goal = { x = 3.0, y = 4.0 }, ['kg. "net"'] = 7,
  }
  local id = samples:insert(row)
  equal(samples:find(id), row)
  equal({ host.get("samples", id, "u64"), host.get("samples", id, "drops[0].odds[1]") },
    { "18446744073709551615", "2" })
  local calls, record = check.recorder()
  world.on_change(samples, record)
  samples:set(id, samples:find(id))
  equal(calls, {})
  samples:set(id, { text = null, item = null, guid = null, limit = null, goal = null, at = { x = 5 }, words = {} })
  equal(calls[1][3], row)
  row.text, row.item, row.guid, row.limit, row.goal, row.at.x, row.words = nil, nil, nil, nil, nil, 5.0, {}
  equal({ calls[1][2], samples:find(id) }, { row, row })
end)

hosted("an ordered table is listed in its order, and takes rows at a place", function(world)
  local items = world.table("items")
  local axe, bow = items:insert({ name = "axe" }), items:insert({ name = "bow" })
  local club = items:insert({ name = "club" }, axe)
  equal(items:all(), { club, axe, bow })
  items:move(bow, axe)
  items:move(club)
  local names = {}
  for _, row in items:iter() do names[#names + 1] = row.name end
  equal(names, { "bow", "axe", "club" })
  items:remove(bow)
  equal(items:all(), { axe, club })
  fails("has no row", items.insert, items, { name = "dart" }, bow)
  equal(items:count(), 2)
  local samples = world.table("samples")
  fails("not ordered", samples.move, samples, samples:insert())
end)

hosted("the references in a list are edges, and never dangle", function(world)
  local items, samples = world.table("items"), world.table("samples")
  local axe, bow = items:insert({ name = "axe" }), items:insert({ name = "bow" })
  local id = samples:insert({ kit = { axe, bow, axe } })
  check.same_ids(world.link("samples.kit"):all(id), { axe, bow })
  world.transaction("Delete", world.destroy, axe)
  equal(samples:find(id).kit, { null, bow, null })
  fails("kit", samples.set, samples, id, { kit = { axe } })
  world.undo()
  equal(samples:find(id).kit, { axe, bow, axe })
end)

hosted("a row of defaults can be written back", function(world)
  local samples = world.table("samples")
  local row = samples:find(samples:insert())
  equal(samples:find(samples:insert(row)), row)
end)

hosted("numbers keep their values", function(world)
  local samples = world.table("samples")
  local id = samples:insert()
  local function through(field, value)
    samples:set(id, { [field] = value })
    return samples:find(id)[field]
  end
  for _, real in ipairs({ -0.0, math.huge, -math.huge, 5e-324, 1.7976931348623157e308, 1 / 3, 2.0 ^ 63 }) do
    equal(through("f64", real), real)
  end
  for _, nan in ipairs({ 0 / 0, -(0 / 0) }) do equal(tostring(through("f32", nan)):match("nan"), "nan") end
  equal(through("f32", 0.1), (string.unpack("f", string.pack("f", 0.1))))
  equal({ through("i32", 3.0), through("f64", 3), through("colour", 7), through("traits", 3) },
    { 3, 3.0, "blue", { "sharp", "heavy" } })
end)

hosted("a wrong value names its field, and changes nothing", function(world)
  local samples, dead = world.table("samples"), world.id()
  local id = samples:insert()
  local before = samples:find(id)
  local loop = {}
  loop[1] = loop
  world.destroy(dead)
  for field, value in pairs({
    flag = 1, i8 = 128, i16 = 1.5, i32 = "1", i64 = null, u8 = -1, u32 = 0 / 0, f32 = 1e300, f64 = print,
    text = "a\0b", json = "{", code = "fives", bytes = 1, item = dead, guid = "x", colour = "pink",
    traits = { "blunt" }, at = 1, pair = { 1 }, words = loop, moods = { x = 1 }, drops = { 1 }, absent = 1,
  }) do
    fails(field, samples.set, samples, id, { u16 = 1, [field] = value })
  end
  equal(samples:find(id), before)
end)

hosted("keys are unique and find rows, and ranges hold", function(world)
  local items = world.table("items")
  local sword = items:insert({ name = "sword" })
  equal({ items:by_key("sword"), items:by_key("axe") }, { sword })
  fails("sword", items.insert, items, { name = "sword" })
  fails("price", items.set, items, sword, { price = -1 })
  equal({ items:remove(sword), world.count() }, { true, 0 })
end)

hosted("attributes, tags and opaque rows are terms beside Lua values", function(world)
  local position, hidden, opaque = world.table("position"), world.table("hidden"), world.table("opaque")
  local note, id = world.any("note"), world.id()
  position:set(id, { x = 1 }); hidden:set(id); opaque:set(id, "a\0cd"); note:add(id)
  local calls, record = check.recorder()
  world.map(position + hidden + opaque + note, record)
  equal(calls, { { id, { x = 1.0, y = 0.0 }, true, "a\0cd", "note" } })
  fails("size", opaque.set, opaque, id, "abc")
  fails("true or nothing", hidden.set, hidden, id, false)
  fails("use :set", position.insert, position, {})
end)

hosted("a resource needs no id, and events last until the flush", function(world)
  local wind, clicks = world.table("wind"), world.table("clicks")
  wind:set({ x = 2 })
  equal(wind:find(), { x = 2.0, y = 0.0 })
  clicks:insert({ x = 1 }); clicks:insert({ x = 2 })
  local seen = {}
  for _, click in clicks:iter() do seen[#seen + 1] = click.x end
  world.flush()
  equal({ seen, clicks:count() }, { { 1.0, 2.0 }, 0 })
end)

hosted("the library's tables and Lua's attributes are not listed", function(world)
  world.any()
  equal(world.tables(), { "items", "samples", "position", "opaque", "hidden", "wind", "clicks" })
  fails("no table '$catalog'", world.table, "$catalog")
end)

hosted("a finalizer may rewrite a row while it is read", function(world)
  local samples, runs = world.table("samples"), 0
  local id = samples:insert()
  local function meddle()
    runs = runs + 1
    samples:set(id, { words = runs % 2 == 0 and {} or { ("a"):rep(99), ("a"):rep(99) } })
    samples:insert()
    if runs < 10 then setmetatable({}, { __gc = meddle }) end
  end
  setmetatable({}, { __gc = meddle })
  while runs < 10 do
    for _, word in ipairs(samples:find(id).words) do assert(word == null or word == ("a"):rep(99)) end
  end
end)

check.run()
