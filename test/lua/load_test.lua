local check = require("check")
local host = require("host")
local hosted, equal = check.hosted, check.equal

local function with_each_loader(name, fn)
  for who, loader in pairs({ Lua = function(world) return world.load end, host = function() return host.load end }) do
    hosted(("%s (%s)"):format(name, who), function(world)
      local path, _ <close> = check.temporary_path()
      fn(world, function() world.save(path) end, function() loader(world)(path) end)
      host.flush()
    end)
  end
end

with_each_loader("a load keeps the values and edges of entities that stay, in silence", function(world, save, load)
  local note, children, parent = world.any(), world.xrefs()
  local root, a, b, c = world.id(), world.id(), world.id(), world.id()
  save()
  local extra, value = world.id(), {}
  note:set(root, value); note:set(a, nil); note:set(extra, "extra")
  for _, child in ipairs({ c, extra, a, b }) do children:add(root, child) end
  local calls, record = check.recorder()
  for _, subject in ipairs({ note, children, parent, a }) do
    world.on_add(subject, record); world.on_change(subject, record); world.on_remove(subject, record)
  end
  load()
  assert(note:find(root) == value and note:has(a) and not world.alive(extra))
  equal(children:all(root), { c, a, b })
  equal(calls, { { extra, "extra" }, { root, extra }, { extra, root } })
end)

with_each_loader("a callback on a loaded row finds the entity's values", function(world, save, load)
  local items, note = world.table("items"), world.any()
  local sword, seen = items:insert({ name = "sword" }), nil
  save()
  items:set(sword, { price = 1 }); note:set(sword, "sharp")
  world.on_change(items, function(id) seen = { note:find(id), world.origin() } end)
  load()
  equal(seen, { "sharp", "load" })
end)

with_each_loader("an archetype hears of a load as a removal and an add", function(world, save, load)
  local note, id, matches = world.any(), world.id(), 0
  world.on_add(note + note, function() matches = matches + 1 end)
  world.on_remove(note + note, function() matches = matches - 1 end)
  note:add(id)
  save(); load()
  equal({ matches, (note + note):all() }, { 1, { id } })
end)

with_each_loader("a load ends the history, and lets go of what that held", function(world, save, load)
  local note, kept, deleted = world.any(), world.id(), world.id()
  note:set(kept, {}); note:set(deleted, {})
  save()
  local replaced, destroyed = check.watch(note:find(kept)), check.watch(note:find(deleted))
  world.transaction("Note", note.set, note, kept, "new")
  world.transaction("Delete", world.destroy, deleted)
  load()
  equal({ world.undo(), note:find(kept), note:has(deleted) }, { false, "new", false })
  assert(replaced() and destroyed())
end)

with_each_loader("dropping the old objects after a load does not destroy what was loaded", function(world, save, load)
  local owner, dropped, asked = world.any(), {}, {}
  local first, second = world.id(dropped), world.id(asked)
  owner:set(first, "first")
  save(); load()
  equal(world.id(asked), second)
  dropped, asked = nil, nil
  collectgarbage()
  world.flush()
  equal({ owner:find(first), world.alive(second) }, { "first", false })
end)

check.run()
