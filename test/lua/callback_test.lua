local check = require("check")
local test, equal, fails = check.test, check.equal, check.fails

-- Returns the calls that `subject` causes, each led by its kind.
local function listen(world, subject)
  local calls, record = check.recorder()
  for _, kind in ipairs({ "add", "change", "remove" }) do
    world["on_" .. kind](subject, function(...) record(kind, ...) end)
  end
  return calls
end

test("an attribute's callbacks get new and old values", function(world)
  local number, id = world.any(), world.id()
  local calls = listen(world, number)
  number:set(id, 1); number:set(id, 1); number:set(id, 2)
  world.destroy(id)
  equal(calls, { { "add", id, 1 }, { "change", id, 2, 1 }, { "remove", id, 2 } })
end)

test("each side of a link hears from its own end, and a new target is a change", function(world)
  local children, parent = world.xrefs()
  local a, b, child = world.id(), world.id(), world.id()
  local down, up = listen(world, children), listen(world, parent)
  children:add(a, child); children:add(b, child); parent:remove(child)
  equal(down, { { "add", a, child }, { "remove", a, child }, { "add", b, child }, { "remove", b, child } })
  equal(up, { { "add", child, a }, { "remove", child, a }, { "add", child, b }, { "change", child, b, a },
    { "remove", child, b } })
end)

test("each new target is told with the one before it, whatever has been written since", function(world)
  local parent, mark = world.ref(), world.any()
  local a, b, c, child = world.id(), world.id(), world.id(), world.id()
  parent:set(child, a); mark:add(child)
  local calls, record = check.recorder()
  world.on_change(parent, record)
  world.map(mark, function() for _, target in ipairs({ b, c, a }) do parent:set(child, target) end end)
  equal(calls, { { child, b, a }, { child, c, b }, { child, a, c } })
end)

test("an archetype's callbacks follow the match", function(world)
  local a, b, c, id = world.any(1), world.any(2), world.any(), world.id()
  local calls = listen(world, a + b - c)
  a:add(id); b:add(id); a:set(id, 5); c:add(id); a:set(id, 6)
  equal(calls, { { "add", id, 1, 2 }, { "change", id, 5, 2 }, { "remove", id, 5, 2 } })
end)

test("an id's callbacks name what changed, and its destroy comes last", function(world)
  local number, id, other = world.any(), world.id(), world.id()
  local likes, liked_by = world.refs()
  local calls = listen(world, id)
  world.on_destroy(id, function(...) calls[#calls + 1] = { "destroy", ... } end)
  number:set(other, 0); number:set(id, 1); number:set(id, 2)
  likes:add(id, other); likes:add(other, id)
  world.destroy(other)
  equal(#calls, 6)
  world.destroy(id)
  table.remove(calls, 5); table.remove(calls, 5)
  equal(calls, { { "add", id, number, 1 }, { "change", id, number, 2, 1 }, { "add", id, likes, other },
    { "add", id, liked_by, other }, { "remove", id, number, 2 }, { "destroy", id } })
end)

test("disconnecting works twice and from inside, and lets the function go", function(world)
  local mark, count = world.any(), 0
  local stop
  local function once() count = count + 1; stop() end
  stop = world.on_add(mark + mark, once)
  local gone = check.watch(once)
  once = nil
  world.transaction(function() mark:add(world.id()); mark:add(world.id()) end)
  stop()
  equal({ count, gone() }, { 1, true })
end)

test("an id's callback is let go with the entity", function(world)
  local id = world.id()
  local calls, record = check.recorder()
  local stop, gone = world.on_destroy(id, record), check.watch(record)
  record = nil
  world.destroy(id)
  stop()
  equal({ calls, gone() }, { { { id } }, true })
end)

test("a callback sees each value in turn, whatever earlier ones write", function(world)
  local number, id = world.any(), world.id()
  world.on_change(number, function(_, new) if new[1] < 3 then number:set(id, { new[1] + 1 }) end; collectgarbage() end)
  local calls = listen(world, number)
  number:set(id, { 0 }); number:set(id, { 1 })
  equal(calls, { { "add", id, { 0 } }, { "change", id, { 1 }, { 0 } }, { "change", id, { 2 }, { 1 } },
    { "change", id, { 3 }, { 2 } } })
end)

test("the first error of any type reaches the writer, after all callbacks", function(world)
  for _, raised in ipairs({ { "text" }, { {} }, { false }, {} }) do
    local number, id = world.any(), world.id()
    world.on_add(number, function() error(raised[1], 0) end)
    world.on_add(number, function() error("second") end)
    local calls = listen(world, number)
    local ok, caught = pcall(number.set, number, id, 1)
    assert(not ok and caught == raised[1])
    equal({ calls, number:find(id) }, { { { "add", id, 1 } }, 1 })
    world.flush()
  end
end)

test("an error in an answer reaches the outermost writer, in its coroutine", function(world)
  local a, b, id = world.any(), world.any(), world.id()
  world.on_add(a, function() b:add(id) end)
  world.on_add(b, function() error("deep") end)
  fails("deep", coroutine.wrap(function() a:add(id) end))
  assert(b:has(id))
end)

test("a callback cannot yield or flush, but can run coroutines and maps", function(world)
  local mark, copy, id = world.any(1), world.any(), world.id()
  for words, fn in pairs({ yield = coroutine.yield, callback = function() world.flush() end }) do
    local stop = world.on_add(mark, fn)
    fails(words, coroutine.wrap(function() mark:add(world.id()) end))
    stop()
  end
  world.on_add(mark, coroutine.wrap(function() world.map(mark, function(each, one) copy:set(each, one) end) end))
  mark:add(id)
  equal({ copy:count(), copy:find(id) }, { 3, 1 })
end)

test("a callback runs on the thread that wrote", function(world)
  local mark, threads = world.any(), {}
  world.on_add(mark, function() threads[#threads + 1] = coroutine.running() end)
  local other = coroutine.create(function() mark:add(world.id()) end)
  assert(coroutine.resume(other))
  mark:add(world.id())
  equal(threads, { other, (coroutine.running()) })
end)

test("callbacks that never settle are stopped", function(world)
  local number, id = world.any(0), world.id()
  number:add(id)
  world.on_change(number, function(_, new) number:set(id, new + 1) end)
  fails("still writing", number.set, number, id, 1)
  equal(number:find(id), 1001)
end)

test("a callback that fails leaves no transaction open", function(world)
  local mark, other, id = world.any(), world.any(), world.id()
  world.on_add(mark, function() world.begin(); other:add(id); error("halfway") end)
  fails("halfway", mark.add, mark, id)
  equal({ mark:has(id), other:has(id) }, { true, false })
end)

check.run()
