local check = require("check")
local taula = require("taula")
local test, hosted, equal, fails = check.test, check.hosted, check.equal, check.fails

hosted("a destroyed id is named in the error of every call but alive and has", function(world)
  local any, items, id, dead = world.any(), world.table("items"), world.id(), world.id()
  local many, one = world.xrefs()
  world.destroy(dead)
  local words = dead .. " has been destroyed"
  for handle, names in pairs({ [any] = "set add find remove", [items] = "set find remove", [one] = "set find remove",
    [many] = "add remove all iter of" }) do
    for name in names:gmatch("%a+") do fails(words, handle[name], handle, dead, id) end
  end
  fails(words, one.set, one, id, dead)
  fails(words, many.add, many, id, dead)
  fails(words, many.remove, many, id, dead)
  for name in ("destroy on_add on_change on_remove on_destroy"):gmatch("%S+") do
    fails(words, world[name], dead, print)
  end
  equal({ world.alive(dead), any:has(dead), items:has(dead), many:has(id, dead) }, { false, false, false, false })
end)

test("common slips are explained", function(world)
  local any, id, other = world.any(), world.id(), taula.world()
  fails("with a dot", function() return world:id() end)
  fails("with a dot", function() return world:any(1) end)
  fails("taula.attribute expected", function() return any.find(id) end)
  fails("id expected, got table", any.find, any, {})
  fails("id expected, got nil", any.find, any, nil)
  fails("not an id", any.find, any, "wolf")
  fails("not an id", any.find, any, id .. "\0")
  fails("value expected", any.set, any, id)
  fails("function or thread expected, got nil", world.id, nil)
  fails("function or thread expected, got string", world.id, "wolf")
  fails("archetype or id expected, got table", world.on_add, {}, print)
  fails("#1 to", world.transaction, {})
  fails("not of this world", any.find, any, other.id())
  fails("another world", function() return any + other.any() end)
  fails("another world", other.map, any, print)
  fails("a host's database", taula.world, taula.null)
  fails("NUL", world.save, "a\0b")
end)

hosted("no name is cut short at a NUL", function(world)
  local items = world.table("items")
  world.refs({ name = "likes" })
  fails("NUL", world.table, "items\0")
  fails("NUL", world.link, "likes\0")
  fails("NUL", world.begin, "Label\0")
  fails("NUL", world.transaction, "Label\0", print)
  for _, options in ipairs({ { name = "likes\0" }, { on_target_destroy = "cascade\0" }, { ["acyclic\0"] = true } }) do
    fails("is unknown, or has a wrong value", world.refs, options)
  end
  fails("there is no field", items.insert, items, { ["name\0"] = "sword" })
end)

hosted("any arguments to any call give a result or a message, and leave the database sound", function(world)
  local any, id = world.any(), world.id()
  local many, one = world.xrefs()
  local handles = { any, many, one, any + one, world.table("items"), world.table("wind"), world.table("clicks") }
  local values = table.pack(nil, true, -1, "", id, ("0"):rep(32), {}, function() end, io.stdout, taula.null,
    taula.world().any(), table.unpack(handles))
  local function try(fn, ...)
    local ok, message = pcall(fn, ...)
    assert(ok or type(message) == "string" and #message > 0)
  end
  local function try_all(fn, ...)
    try(fn, ...)
    local arguments, last = { ... }, select("#", ...) + 2
    for a = 1, values.n do
      for b = 1, values.n do
        if not world.alive(values[5]) then values[5] = world.id() end
        arguments[last - 1], arguments[last] = values[a], values[b]
        try(fn, table.unpack(arguments, 1, last))
      end
    end
    repeat until not pcall(world.rollback)
    world.flush()
    world.check()
  end
  for _, handle in ipairs(handles) do
    for _, method in pairs(debug.getmetatable(handle).__index) do
      try_all(method, handle)
      try_all(method)
    end
  end
  try_all(function(a, b) return a + b, a - b end)
  for name, fn in pairs(world) do
    if name ~= "save" and name ~= "load" then try_all(fn) end -- those touch files
  end
end)

check.run()
