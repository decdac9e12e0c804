local check = require("check")
local test, equal, fails, same_ids = check.test, check.equal, check.fails, check.same_ids

local function numbered(world, count)
  local number, ids = world.any(), {}
  for i = 1, count do
    ids[i] = world.id()
    number:set(ids[i], i)
  end
  return number, ids
end

test("terms add and subtract", function(world)
  local number, ids = numbered(world, 4)
  local odd = world.any(true)
  local children, parent = world.xrefs()
  odd:add(ids[1]); odd:add(ids[3])
  children:add(ids[1], ids[2]); children:add(ids[1], ids[3]); children:add(ids[2], ids[4])
  same_ids((number + odd):all(), { ids[1], ids[3] })
  same_ids((number - odd):all(), { ids[2], ids[4] })
  same_ids((number - parent):all(), { ids[1] })
  same_ids((children + (number - odd)):all(), { ids[2] })
  same_ids(children:of(ids[1]):all(), { ids[2], ids[3] })
  same_ids((number - children:of(ids[1])):all(), { ids[1], ids[4] })
  local calls, record = check.recorder()
  world.map(odd + children:of(ids[1]) + parent - children + number, record)
  equal(calls, { { ids[3], true, ids[1], 3 } })
end)

test("a group needs one of its terms", function(world)
  local number, ids = numbered(world, 4)
  local red, blue = world.any("red"), world.any("blue")
  local children, parent = world.xrefs()
  red:add(ids[1]); red:add(ids[2]); blue:add(ids[2]); blue:add(ids[3])
  children:add(ids[1], ids[4])
  same_ids((red | blue):all(), { ids[1], ids[2], ids[3] })
  same_ids((red + blue):all(), { ids[2] })
  same_ids((number - (red | blue)):all(), { ids[4] })
  same_ids((red | blue | children:of(ids[1])):all(), { table.unpack(ids) })
  same_ids(((red | parent) + (blue | parent)):all(), { ids[2], ids[4] })
  local seen = {}
  world.map(number + (blue | parent), function(_, n, colour, above) seen[n] = { colour or false, above or false } end)
  equal({ seen[2], seen[3], seen[4] }, { { "blue", false }, { "blue", false }, { false, ids[1] } })
  equal(seen[1], nil)
  fails("use parentheses", function() return number + red | blue end)
  fails("only a single term", function() return number - ((red | blue) + parent) end)
end)

test("a loop skips an entity that has lost its whole group", function(world)
  local number, ids = numbered(world, 3)
  local red = world.any("red")
  local _, parent = world.xrefs()
  local visits = 0
  world.map(number | red | parent, function()
    visits = visits + 1
    for _, id in ipairs(ids) do number:remove(id) end
  end)
  equal(visits, 1)
end)

test("callbacks on a group hear of its first term and its last", function(world)
  local red, blue, id = world.any("red"), world.any("blue"), world.id()
  local heard = {}
  world.on_add(red | blue, function(_, r, b) heard[#heard + 1] = tostring(r) .. " " .. tostring(b) end)
  world.on_remove(red | blue, function() heard[#heard + 1] = "gone" end)
  blue:add(id); red:add(id); blue:remove(id); red:remove(id)
  equal(heard, { "nil blue", "gone" })
end)

test("archetypes pass over disabled entities unless they ask", function(world)
  local number, ids = numbered(world, 3)
  local odd = world.any(true)
  odd:add(ids[1]); odd:add(ids[3])
  equal(world.only_disabled(number):all(), {})
  world.disable(ids[1])
  equal({ world.is_disabled(ids[1]), world.is_disabled(ids[2]), number:find(ids[1]) }, { true, false, 1 })
  same_ids((number + odd):all(), { ids[3] })
  same_ids((number | odd):all(), { ids[2], ids[3] })
  same_ids(world.with_disabled(number + odd):all(), { ids[1], ids[3] })
  same_ids((number + world.only_disabled(odd)):all(), { ids[1] })
  equal(number:count(), 3)
  local calls, record = check.recorder()
  world.map(world.only_disabled(number), record)
  equal(calls, { { ids[1], 1 } })
  fails("cannot be both", function() return world.with_disabled(number) + world.only_disabled(odd) end)
  fails("a whole archetype", function() return number - world.only_disabled(odd) end)
  fails("a whole archetype", function() return number | world.only_disabled(odd) end)
  world.destroy(ids[2])
  fails("destroyed", world.disable, ids[2])
end)

test("callbacks hear a disabled entity leave and come back, also by undo", function(world)
  local number, ids = numbered(world, 1)
  local red, heard = world.any(), {}
  world.on_add(number - red, function(_, n) heard[#heard + 1] = "back " .. n end)
  world.on_remove(number - red, function() heard[#heard + 1] = "left" end)
  world.on_add(world.only_disabled(number), function() heard[#heard + 1] = "disabled" end)
  world.on_add(ids[1], function() heard[#heard + 1] = "a row" end)
  world.transaction("Disable", world.disable, ids[1])
  world.undo()
  world.redo()
  world.enable(ids[1])
  equal(heard, { "left", "disabled", "back 1", "left", "disabled", "back 1" })
  equal(world.tables(), {})
end)

test("a term may outlive its entity", function(world)
  local children = world.xrefs()
  local camp = world.id()
  children:add(camp, world.id())
  local campers = children:of(camp)
  world.destroy(camp)
  equal(campers:all(), {})
end)

test("there are at most sixteen terms", function(world)
  local number, ids = numbered(world, 1)
  local wide = number
  for i = 2, 16 do
    local more = world.any(i)
    more:add(ids[1])
    wide = wide + more
  end
  local calls, record = check.recorder()
  world.map(wide, record)
  equal({ #calls[1], calls[1][17] }, { 17, 16 })
  fails("at most 16", function() return wide + number end)
  fails("single term", function() return number - (number + number) end)
end)

test("map sees its own writes, and does not visit what it adds", function(world)
  local number = numbered(world, 50)
  local visits = 0
  world.map(number, function(id, value)
    visits = visits + 1
    number:set(id, -value)
    local new = world.id()
    number:set(new, value)
    equal({ number:find(id), number:find(new), number:count() }, { -value, value, 50 })
  end)
  equal({ visits, number:count() }, { 50, 100 })
end)

test("map skips what it has destroyed or stripped", function(world)
  for _, lose in ipairs({ function(_, id) world.destroy(id) end, function(number, id) number:remove(id) end }) do
    local number, ids = numbered(world, 5)
    local visits = 0
    world.map(number, function(id)
      visits = visits + 1
      for _, other in ipairs(ids) do if other ~= id then lose(number, other) end end
    end)
    equal({ visits, number:count() }, { 1, 1 })
  end
end)

test("maps nest, and run in coroutines", function(world)
  local number = numbered(world, 3)
  equal(coroutine.wrap(function()
    local sum = 0
    world.map(number, function(_, a) world.map(number, function(_, b) sum = sum + a * b end) end)
    return sum
  end)(), 36)
end)

test("any error ends the map, keeps its writes and reaches the caller", function(world)
  local number = numbered(world, 3)
  for _, raised in ipairs({ { "text" }, { {} }, { false }, {} }) do
    local mark = world.any()
    local ok, caught = pcall(world.map, number, function(id) mark:add(id); error(raised[1], 0) end)
    assert(not ok and caught == raised[1])
    equal(mark:count(), 1)
    world.flush()
  end
end)

test("a map's error is not followed by a stale one from a callback", function(world)
  local number, mark = numbered(world, 1), world.any()
  world.on_add(mark, function() error("second") end)
  fails("first", world.map, number, function(id) mark:add(id); error("first") end)
  world.flush()
end)

test("a yield, a flush or endless nesting in a map is an error", function(world)
  local number = numbered(world, 2)
  fails("yield", coroutine.wrap(function() world.map(number, coroutine.yield) end))
  fails("loop", world.map, number, function() world.flush() end)
  fails("loop", world.map, number, function() world.begin() end)
  local function dive() world.map(number, dive) end
  fails("overflow", dive)
end)

test("a queued write that fails is raised by the map", function(world)
  local number, ids = numbered(world, 2)
  local parent = world.ref({ acyclic = true })
  fails("cycle", world.map, number, function(id, value) parent:set(id, ids[3 - value]) end)
end)

check.run()
