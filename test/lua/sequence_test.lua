local check = require("check")
local test, equal, fails, same_ids = check.test, check.equal, check.fails, check.same_ids

-- A chain in which each entity is the child of the next.
local function chain(world, count)
  local offset, ids = world.any(), {}
  local children, parent = world.xrefs()
  for i = 1, count do
    ids[i] = world.id()
    offset:set(ids[i], 1)
    if i > 1 then parent:set(ids[i - 1], ids[i]) end
  end
  return offset, ids, parent, children
end

test("an ordered archetype has parents first, and passes nil for a root", function(world)
  local offset, ids, parent, children = chain(world, 3)
  local calls, record = check.recorder()
  world.map(world.ordered(parent) + offset, record)
  equal(calls, { { ids[3], nil, 1 }, { ids[2], ids[3], 1 }, { ids[1], ids[2], 1 } })
  equal((offset + world.ordered(children)):all(), ids)
  same_ids((offset + parent):all(), { ids[1], ids[2] })
end)

test("one map updates what has moved, and its descendants", function(world)
  local offset, ids, parent = chain(world, 5)
  local place = world.any()
  local moved = world.changed(offset) + world.ordered(parent)
  local function propagate()
    local visits = 0
    world.map(moved, function(id, own, above)
      place:set(id, own + (above and place:find(above) or 0))
      visits = visits + 1
    end)
    return visits
  end
  equal({ propagate(), place:find(ids[1]), propagate() }, { 5, 5, 0 })
  offset:set(ids[3], 10)
  equal({ propagate(), place:find(ids[1]) }, { 3, 14 })
  parent:set(ids[2], ids[5])
  equal({ propagate(), place:find(ids[1]) }, { 2, 3 })
end)

test("each archetype of changes has its own, which do not include its writes", function(world)
  local offset, ids = chain(world, 3)
  local first, second = world.changed(offset), world.changed(offset)
  same_ids(second:all(), ids)
  world.map(first, function(id, value) offset:set(id, value + 1) end)
  equal(first:all(), {})
  same_ids(second:all(), ids)
  offset:set(ids[2], 7)
  fails("stop", world.map, first, function() error("stop") end)
  equal(first:all(), { ids[2] })
end)

test("an undo is a change", function(world)
  local offset, ids = chain(world, 3)
  local moved = world.changed(offset)
  world.transaction("move", function() offset:set(ids[2], 7) end)
  moved:all()
  world.undo()
  equal(moved:all(), { ids[2] })
end)

test("misused orders and changes are refused", function(world)
  local offset, _, parent, children = chain(world, 2)
  fails("side of a link expected", world.ordered, offset)
  fails("cannot be taken", function() return offset - world.ordered(parent) end)
  fails("cannot be taken", function() return parent - world.changed(offset) end)
  fails("cannot be joined", function() return offset | world.ordered(parent) end)
  fails("so is an earlier term", function() return (world.ordered(parent) + world.ordered(children)):all() end)
  fails("inside another", world.map, offset, function() world.changed(offset):all() end)
end)

check.run()
