local check = require("check")
local test, equal, fails = check.test, check.equal, check.fails

local function three(world) return world.id(), world.id(), world.id() end

test("1:1 replaces on both sides", function(world)
  local wields, wielder = world.xref()
  local a, b, sword = three(world)
  wields:set(a, sword)
  wields:set(b, sword)
  equal({ wields:find(a), wields:find(b), wielder:find(sword) }, { nil, sword, b })
  equal({ wielder:remove(sword), wielder:remove(sword), wields:find(b) }, { true, false })
  wields:set(a, sword)
  wields:set(a, nil)
  equal(wielder:find(sword), nil)
end)

test("1:N and N:1 move a child between parents", function(world)
  local children, parent = world.xrefs()
  local owner, owned = world.ref()
  for many, one in pairs({ [children] = parent, [owned] = owner }) do
    local a, b, child = three(world)
    many:add(a, child)
    equal(one:find(child), a)
    one:set(child, b)
    equal({ many:all(a), many:all(b), many:has(a, child), many:has(b, child) }, { {}, { child }, false, true })
  end
end)

test("N:N keeps order, and removes one edge or all", function(world)
  local likes, liked_by = world.refs()
  local a, b, c = three(world)
  likes:add(a, c); likes:add(a, b); likes:add(a, c); likes:add(b, c)
  equal({ likes:all(a), liked_by:all(c) }, { { c, b }, { a, b } })
  equal({ likes:remove(a, b), likes:remove(a, b), liked_by:remove(c), liked_by:remove(c) },
    { true, false, true, false })
  equal({ likes:all(a), likes:all(b) }, { {}, {} })
end)

test("iter skips an edge that has gone", function(world)
  local likes = world.refs()
  local a, b, c = three(world)
  likes:add(a, a); likes:add(a, b); likes:add(a, c)
  local seen = {}
  for id in likes:iter(a) do
    seen[#seen + 1] = id
    if id == a then world.destroy(b) end
  end
  equal(seen, { a, c })
end)

test("options cascade, restrict and refuse cycles", function(world)
  local inside = world.ref({ on_target_destroy = "cascade", acyclic = true })
  local needs = world.ref({ on_target_destroy = "restrict" })
  local chest, coin, key = three(world)
  inside:set(coin, chest)
  fails("cycle", inside.set, inside, chest, coin)
  needs:set(key, chest)
  fails(chest, world.destroy, chest)
  needs:remove(key)
  world.destroy(chest)
  equal({ world.alive(coin), world.alive(key) }, { false, true })
end)

test("a name gives the same link again", function(world)
  local likes, liked_by = world.refs({ name = "likes" })
  equal({ world.refs({ name = "likes" }) }, { likes, liked_by })
  equal({ world.link("likes") }, { likes, liked_by })
  fails("another kind", world.ref, { name = "likes" })
  fails("hates", world.link, "hates")
  fails("'on_target_destroy'", world.ref, { on_target_destroy = "explode" })
end)

test("options that a named link does not have are refused", function(world)
  local inside = world.ref({ name = "inside", on_target_destroy = "cascade" })
  equal({ world.ref({ name = "inside" }), (world.ref({ name = "inside", acyclic = false })) }, { inside, inside })
  fails("on_target_destroy = 'cascade'", world.ref, { name = "inside", on_target_destroy = "unlink" })
  fails("acyclic = false", world.ref, { name = "inside", acyclic = true })
end)

check.run()
