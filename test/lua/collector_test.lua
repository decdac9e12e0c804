local check = require("check")
local taula = require("taula")
local test, equal, fails = check.test, check.equal, check.fails

local function on_collection(fn) return setmetatable({}, { __gc = fn }) end

local function reap(world)
  collectgarbage()
  world.flush()
end

test("each kind of source keeps its id, and takes the entity with it at a flush", function(world)
  local sources = { {}, io.tmpfile(), function() return world end, coroutine.create(print) }
  local ids = {}
  for i = 1, 4 do ids[i] = world.id(sources[i]) end
  reap(world)
  for i = 1, 4 do equal(world.id(sources[i]), ids[i]) end
  sources = nil
  collectgarbage()
  equal(world.count(), 4)
  world.flush()
  equal(world.count(), 0)
end)

test("values and callbacks that refer to their source do not keep it, and last until the flush", function(world)
  local owner, source = world.any(), { name = "wolf" }
  local calls, record = check.recorder()
  local id, gone = world.id(source), check.watch(source)
  owner:set(id, { source })
  do
    local captured = source
    world.on_destroy(id, function() record("destroy", captured.name) end)
  end
  world.on_remove(owner, function(_, value) record("remove", value[1].name) end)
  source = nil
  collectgarbage(); collectgarbage()
  equal(owner:find(id)[1].name, "wolf")
  world.flush()
  equal({ calls, world.alive(id), gone() }, { { { "remove", "wolf" }, { "destroy", "wolf" } }, false, true })
end)

test("sources that hold each other go together, unless a living entity holds one", function(world)
  local friend, keeper = world.any(), world.id()
  do
    local a, b = {}, {}
    friend:set(world.id(a), b); friend:set(world.id(b), a); friend:set(keeper, a)
  end
  reap(world)
  equal(world.count(), 3)
  friend:remove(keeper)
  reap(world)
  equal(world.count(), 1)
end)

test("a new source at an old address is a new entity", function(world)
  local seen = {}
  for i = 1, 300 do
    local id = world.id({})
    assert(not seen[id])
    seen[id] = true
    if i % 10 == 0 then collectgarbage() end
  end
  equal(world.count(), 300)
  reap(world)
  equal(world.count(), 0)
end)

test("a source whose entity was destroyed gets it back empty", function(world)
  local number, source = world.any(1), {}
  local id = world.id(source)
  number:add(id)
  world.destroy(id)
  equal({ world.id(source), world.alive(id), number:has(id) }, { id, true, false })
  source = nil
  reap(world)
  assert(not world.alive(id))
end)

test("a finalizer reads its entity's values, whichever of the two came first", function(world)
  local name, seen = world.any(), {}
  local class = { __gc = function(self) seen[#seen + 1] = name:find(world.id(self)) end }
  do
    local early, late = setmetatable({}, class), {}
    name:set(world.id(early), "wolf"); name:set(world.id(late), "wolf")
    setmetatable(late, class)
  end
  reap(world); reap(world)
  equal({ seen, world.count() }, { { "wolf", "wolf" }, 0 })
end)

test("a resurrected source saves its entity by asking for its id before the flush", function(world)
  local number, pool = world.any(), {}
  local id = world.id(on_collection(function(self) pool[1] = self end))
  number:set(id, 1)
  collectgarbage()
  equal(world.id(pool[1]), id)
  reap(world)
  equal(number:find(id), 1)
  pool[1] = nil
  reap(world)
  assert(not world.alive(id))
end)

test("two worlds share a source", function(world)
  local other, source = taula.world(), {}
  assert(world.id(source) ~= other.id(source))
  source = nil
  reap(world); reap(other)
  equal({ world.count(), other.count() }, { 0, 0 })
end)

test("finalizers may write inside any call", function(world)
  local number, likes, id = world.any(), world.refs(), world.id()
  local source, ids, runs, done = {}, {}, 0, false
  local function meddle()
    if done then return end
    runs = runs + 1
    number:set(id, { runs })
    ids[source] = world.id(source)
    number:set(ids[source], { 0 })
    likes:add(id, ids[source])
    on_collection(meddle)
  end
  local failures, record = check.recorder()
  for _ = 1, 20 do on_collection(function() xpcall(meddle, record) end) end
  world.on_change(number, function(_, new, old) assert(new[1] and old[1]) end)
  number:set(id, { 0 })
  while runs < 600 do
    source = {}
    local own = world.id(source)
    equal(ids[source] or own, own)
    ids = {}
    number:set(own, { 1 })
    assert(number:find(id)[1] and number:find(own)[1])
    for _, value in number:iter() do assert(value[1]) end
    for target in likes:iter(id) do assert(world.alive(target)) end
    world.map(number, function(_, value) assert(value[1]) end)
    world.flush()
  end
  done = true
  equal(failures, {})
end)

test("finalizers may write, undo and forget inside any call on the history", function(world)
  local note, likes, hub, runs, done = world.any(), world.refs(), world.id(), 0, false
  local function create()
    local source = {}
    note:set(world.id(source), { source })
    likes:add(hub, world.id(source))
    return source
  end
  local calls = { create, world.undo, world.redo, world.history, world.flush, world.clear_history,
    function() world.transaction("Note", note.set, note, hub, { 0 }) end, function() world.drop_step(1) end }
  local function meddle()
    if done then return end
    runs = runs + 1
    pcall(calls[runs % #calls + 1])
    on_collection(meddle)
  end
  for _ = 1, 5 do on_collection(meddle) end
  local function read(_, value) assert(value[1]) end
  world.on_add(note, read); world.on_remove(note, read)
  while runs < 600 do
    local source = world.transaction("Create", create)
    world.transaction("Delete", function() world.destroy(world.id(source)) end)
    for _, take in ipairs({ world.undo, world.undo, world.redo }) do
      local ok, message = pcall(take)
      assert(ok or message:find("cannot"), message)
    end
    for id, value in note:iter() do read(id, value) end
  end
  done = true
end)

test("a history that is kept short leaves no memory behind", function(world)
  local note, likes, hub = world.any(), world.refs(), world.id()
  local function churn()
    for _ = 1, 300 do
      local source = {}
      local id = world.transaction("Create", world.id, source)
      world.transaction("Note", function() note:set(id, source); likes:add(hub, id) end)
      world.on_destroy(id, function() return source end)
      world.transaction("Delete", world.destroy, id)
      world.undo(); world.redo()
      while #world.history() > 10 do world.drop_step(1) end
    end
    reap(world); reap(world); reap(world)
    return collectgarbage("count")
  end
  local before = churn()
  for _ = 1, 4 do churn() end
  assert(churn() < before + 64)
end)

test("entities that come and go leave no memory behind", function(world)
  local owner = world.any()
  local function churn()
    for _ = 1, 500 do
      local source = {}
      owner:set(world.id(source), source)
      world.on_destroy(world.id(source), function() end)
      local plain = world.id()
      owner:set(plain, {})
      world.destroy(plain)
    end
    reap(world); reap(world); reap(world)
    return collectgarbage("count")
  end
  local before = churn()
  for _ = 1, 6 do churn() end
  assert(churn() < before + 64)
end)

test("a handle or iterator keeps its world, and then the world goes", function()
  local world = taula.world()
  local number, id, gone = world.any(), world.id(), check.watch(world)
  number:set(id, world)
  world.on_add(number, function() return number end)
  local step = number:iter()
  world = nil
  assert(not gone())
  equal(number:all(), { id })
  number = nil
  assert(not gone())
  equal(step(), id)
  step = nil
  assert(gone())
end)

test("a world that a finalizer brings back is closed", function()
  local saved
  do
    local world = taula.world()
    local parts = { world = world, number = world.any(), id = world.id({}) }
    parts.step, parts.stop = parts.number:iter(), world.on_add(parts.number, print)
    setmetatable(parts, { __gc = function(self) saved = self end })
  end
  collectgarbage(); collectgarbage()
  fails("freed", saved.world.id)
  fails("freed", saved.number.find, saved.number, saved.id)
  fails("freed", saved.step)
  saved.stop()
end)

test("a world may be finalized in the middle of its own call", function()
  collectgarbage("incremental", 200, 100, 4)
  local saved
  do
    local world, default, queue = taula.world(), {}, {}
    for i = 1, 5000 do default[i] = {} end -- copying it keeps the collector busy
    for i = 1, 500 do queue[i] = on_collection(function() end) end -- these run between the rescue and the world's end
    local parts = { big = world.any(default), id = world.id(), queue = queue }
    setmetatable(parts, { __gc = function(self) saved = self end })
    collectgarbage() -- so that one cycle finds all of these dead
  end
  repeat collectgarbage("step") until saved
  equal(#saved.big:add(saved.id), 5000)
  fails("freed", saved.big.count, saved.big)
end)

check.run()
