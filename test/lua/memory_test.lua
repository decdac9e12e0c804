-- Each allocation of a script that makes every kind of call is refused in turn, first Lua's and then the database's.
local check = require("check")
local host = require("host")
local taula = require("taula")

local function play(world)
  local items, bag, source = world.table("items"), world.any({ { 1 } }), {}
  local children, parent = world.xrefs()
  local id, sword = world.id(source), items:insert({ name = "sword" })
  local stop = world.on_add(bag + parent, function(each) bag:set(each, { source }) end)
  world.on_destroy(sword, function() bag:remove(id) end)
  world.on_change(items, function(_, new) assert(new.price == 3) end)
  bag:add(id); bag:add(sword); children:add(id, sword)
  world.transaction("Price", function() items:set(sword, { price = 3 }) end)
  world.map(items + bag + children:of(id), function() bag:add(world.id()) end)
  for each in bag:iter() do assert(world.alive(each)) end
  assert(#children:all(id) == 1 and #(bag - items):all() == 2)
  assert(#(world.changed(bag) + world.ordered(parent)):all() == 3)
  stop()
  world.destroy(sword)
  world.flush()
  assert(world.count() == 2 and bag:count() == 1)
end

local function play_history(world)
  local note, source, heard = world.any(), {}, 0
  local children = world.xrefs()
  local root, first, second = world.id(), world.id(source), world.id()
  note:set(first, { source }); children:add(root, first); children:add(root, second)
  world.on_add(first, function() heard = heard + 1 end)
  world.transaction("Note", note.set, note, root, "root")
  world.transaction("Delete", world.destroy, first)
  for _, take in ipairs({ world.undo, world.undo, world.redo, world.redo, world.undo }) do assert(take()) end
  assert(note:find(first)[1] == source and note:find(root) == "root" and children:all(root)[1] == first)
  assert(heard == 4 and #world.history() == 2)
  world.clear_history()
end

local function starve_each(starve, script)
  for nth = 1, math.maxinteger do
    local world
    local db = host.new_db()
    local refused, ok, message = starve(nth, function()
      world = taula.world(db)
      script(world)
    end)
    assert(ok or refused and message:find("memory"), message)
    if world then
      for _ = 1, 2 do pcall(world.flush) end -- which may raise what had no call to return from
      world.flush()
      world.check()
    end
    if not refused then return assert(nth > 50) end
  end
end

for name, script in pairs({ ["a game"] = play, ["an editor"] = play_history }) do
  check.hosted("Lua runs out of memory in " .. name, function() starve_each(host.starve_lua, script) end)
  check.hosted("the database runs out of memory in " .. name, function() starve_each(host.starve_db, script) end)
end

check.test("a world or an id that cannot be made leaves nothing behind", function(world)
  local source, made = {}, 0
  for _, make in ipairs({ world.id, function() return world.id(source) end }) do
    for nth = 1, math.maxinteger do
      if select(2, host.starve_lua(nth, make)) then break end
      check.equal(world.count(), made)
    end
    made = made + 1
  end
  for nth = 1, math.maxinteger do
    local _, ok, result = host.starve_lua(nth, taula.world)
    if ok then return check.equal(result.count(), 0) end
    check.equal(result, "not enough memory")
  end
end)

check.hosted("a state that runs out of memory in a map leaves no query behind", function()
  local queries = host.count("$queries")
  host.in_new_state([[
    local world, starve = require("taula").world(...), require("host").starve_lua
    for nth = 1, 12 do
      local mark = world.any()
      for _ = 1, 3 do starve(nth % 4 + 1, function() world.map(mark, print) end) end
    end
  ]])
  check.equal(host.count("$queries"), queries)
end)

check.run()
