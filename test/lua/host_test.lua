local check = require("check")
local host = require("host")
local taula = require("taula")
local hosted, equal, fails = check.hosted, check.equal, check.fails

hosted("a database has one world, which lasts as long as it does", function(world, db)
  assert(taula.world(db) == world)
  world = nil
  local gone = check.watch(taula.world(host.new_db()))
  assert(not gone())
  host.free_db()
  assert(gone())
end)

hosted("the registry's entry under the database stays the host's", function(_, db)
  equal(debug.getregistry()[db], nil)
end)

hosted("Lua hears of the host's writes", function(world)
  local items, note = world.table("items"), world.any("note")
  local sword = items:insert({ name = "sword" })
  local calls, record = check.recorder()
  note:add(sword)
  world.on_change(items, function(_, new, old) record(new.price, old.price) end)
  world.on_remove(note, record)
  host.set("items", sword, "price", "20")
  host.destroy(sword)
  equal(calls, { { 20, 10 }, { sword, "note" } })
end)

hosted("a callback's error stays out of the host's call, and comes from Lua's next", function(world)
  local id = world.id()
  world.on_destroy(id, function() error("late") end)
  host.destroy(id)
  fails("late", world.begin)
  host.flush()
  world.flush()
end)

hosted("the host's flush destroys the entities of collected sources", function(world)
  world.id({})
  collectgarbage()
  host.flush()
  equal(world.count(), 0)
end)

hosted("when the database is freed, all that is left of its world says so", function(world)
  local number, likes, source = world.any(1), world.refs(), {}
  local id = world.id(source)
  number:add(id); likes:add(id, id)
  local archetype = number + likes
  local values, targets, stop = number:iter(), likes:iter(id), world.on_add(archetype, print)
  host.free_db()
  for _, fn in pairs(world) do fails("freed", fn) end
  fails("freed", number.find, number, id)
  fails("freed", archetype.all, archetype)
  fails("freed", values)
  fails("freed", targets)
  stop()
  source = nil
  collectgarbage()
end)

hosted("the database may be freed inside a map", function(world)
  local mark = world.any()
  mark:add(world.id()); mark:add(world.id())
  fails("freed", world.map, mark, host.free_db)
end)

hosted("the database may be freed inside a transaction", function(world)
  fails("freed", world.transaction, host.free_db)
end)

hosted("the query of an archetype of changes goes with it", function(world)
  local note, queries = world.any(), host.count("$queries")
  note:set(world.id(), 1)
  local kept = world.changed(note)
  equal(#kept:all(), 1)
  for _ = 1, 20 do equal(#world.changed(note):all(), 1) end
  collectgarbage()
  collectgarbage()
  equal({ host.count("$queries"), kept:all() }, { queries + 1, {} })
end)

hosted("a state that closes takes its values, callbacks and sourced entities, and leaves its rows", function(world)
  local observers, queries = host.count("$observers"), host.count("$queries")
  host.in_new_state([[
    local world = require("taula").world(...)
    local items, note = world.table("items"), world.any()
    note:set(items:insert({ name = "sword" }), world.id(_G))
    world.on_change(items + note, error)
    world.map(items + note, function() end)
    MOVED = world.changed(note)
    MOVED:all()
    LAST = setmetatable({}, { __gc = function() world.id({}) end })
  ]])
  local sword = world.table("items"):by_key("sword")
  host.set("items", sword, "price", "1")
  host.flush()
  equal({ world.count(), host.count("$observers"), host.count("$queries") }, { 1, observers, queries })
  for number = 0, host.count("$catalog") do fails("no table", world.table, "lua.any." .. number) end
end)

hosted("a state that closes leaves no edge to cascade or restrict, but from its sources", function(world)
  local items = world.table("items")
  for name in ("chest coin lock key bag gem"):gmatch("%a+") do items:insert({ name = name }) end
  host.in_new_state([[
    local world = require("taula").world(...)
    local function id(name) return world.table("items"):by_key(name) end
    local inside, needs = world.ref({ on_target_destroy = "cascade" }), world.ref({ on_target_destroy = "restrict" })
    inside:set(id("coin"), id("chest")); needs:set(id("key"), id("lock"))
    inside:set(id("gem"), id("bag")); inside:set(id("bag"), world.id(_G))
  ]])
  host.destroy(items:by_key("chest")); host.destroy(items:by_key("lock"))
  host.flush()
  check.same_ids(items:all(), { items:by_key("coin"), items:by_key("key") })
end)

hosted("values are let go though only the host writes", function(world)
  local items, note = world.table("items"), world.any()
  local sword = items:insert({ name = "sword" })
  world.on_change(items, function(id) note:set(id, {}) end)
  host.set("items", sword, "price", "1")
  local gone = check.watch(note:find(sword))
  host.set("items", sword, "price", "2")
  assert(gone())
end)

hosted("a callback on an id ends when the host takes the entity's creation back", function(world)
  local observers = host.count("$observers")
  host.begin()
  world.on_destroy(world.id(), error)
  host.rollback()
  world.flush()
  equal(host.count("$observers"), observers)
end)

-- The later a finalizer was set, the sooner it runs, and one that is set while the state closes never runs.
hosted("a closing state leaves nothing of the worlds that its finalizers ask for", function(world)
  local observers = host.count("$observers")
  host.in_new_state([[
    local db, count = ..., 0
    local function use()
      for _, world in ipairs({ require("taula").world(), (require("taula").world(db)) }) do
        world.on_add(world.any(), error)
        world.id(world.id)
      end
    end
    LAST = setmetatable({}, { __gc = function()
      local ok, message = pcall(use)
      if not ok and message:find("closing") and count == 1 then return end
      print("FAILED: the last finalizer got", ok, message, count) -- an error here would go nowhere
      os.exit(1)
    end })
    require("taula")
    EARLIER = setmetatable({}, { __gc = function() use(); count = count + 1 end })
    use()
  ]])
  host.flush()
  equal({ world.count(), host.count("$observers") }, { 0, observers })
end)

hosted("a state that closes rolls back the transactions that it has left open", function(world)
  host.in_new_state([[
    local world = require("taula").world(...)
    local note = world.any(1)
    note:add(world.id())
    world.begin(); world.begin()
    note:add(world.table("items"):insert({ name = "sword" }))
  ]])
  host.flush()
  equal({ world.count(), host.count("items") }, { 1, 0 })
end)

check.run()
