-- Characters carry items. A character is a plain Lua table, and what it carries goes when it is collected.
local world = require("taula").world()
local name, weight, cursed = world.any(), world.any(1), world.any(true)
local carrier, carries = world.ref({ on_target_destroy = "cascade" })

local function give(character, label, kilos)
  local item = world.id()
  name:set(item, label)
  weight:set(item, kilos)
  carrier:set(item, world.id(character))
  return item
end

local function burden(character)
  local total = 0
  world.map(weight + carries:of(world.id(character)), function(_, kilos) total = total + kilos end)
  return total
end

local party = { knight = {}, thief = {} }
for label, character in pairs(party) do name:set(world.id(character), label) end
give(party.knight, "sword", 3)
give(party.knight, "shield", 5)
cursed:add(give(party.knight, "ring", 1))

world.on_change(carrier, function(item, to, from)
  print(("the %s takes the %s from the %s"):format(name:find(to), name:find(item), name:find(from)))
end)
world.on_remove(name, function(_, label) print(("the %s is gone"):format(label)) end)

world.map(weight + carries:of(world.id(party.knight)) - cursed, function(item, kilos)
  if kilos < 5 then carrier:set(item, world.id(party.thief)) end
end)
print(("the knight carries %d kg, and the thief %d kg"):format(burden(party.knight), burden(party.thief)))

party.thief = nil
collectgarbage()
world.flush()
print(("%d entities are left"):format(world.count()))
