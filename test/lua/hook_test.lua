local check = require("check")
local host = require("host")
local taula = require("taula")
local test, hosted, equal, fails = check.test, check.hosted, check.equal, check.fails

local function work(turns) for _ = 1, turns do end end
local function linger() work(1e6) end

local limits = {
  host.set_time_limit,
  function(count)
    if count then debug.sethook(function() error("out of time") end, "", count) else debug.sethook() end
  end,
}

local runners = { function(fn) fn() end, function(fn) coroutine.wrap(fn)() end, host.schedule }

-- Under each kind of limit, on each kind of thread.
local function is_stopped(fn)
  for _, limit in ipairs(limits) do
    for _, run in ipairs(runners) do
      run(function()
        limit(20000)
        local ok, message = pcall(fn)
        limit()
        assert(not ok and message:find("out of time"), message)
      end)
    end
  end
end

hosted("a time limit stops the callback of every call that writes", function(world)
  local mark, items, likes, armed = world.any(), world.table("items"), world.refs(), false
  local function callback() if armed then linger() end end
  for _, subject in ipairs({ mark, items, likes }) do
    world.on_add(subject, callback); world.on_change(subject, callback); world.on_remove(subject, callback)
  end
  local function stops(write, prepare)
    is_stopped(function()
      armed = false
      local id = world.id()
      local prepared = prepare and prepare(id)
      armed = true
      write(id, prepared)
    end)
    armed = false
    world.flush()
  end
  local function add(id) mark:add(id) end
  local function like(id) likes:add(id, id) end
  local function delete(id) add(id); world.transaction("Delete", world.destroy, id) end
  stops(add)
  stops(like)
  stops(function(id) mark:set(id, 1) end, add)
  stops(function(id) mark:remove(id) end, add)
  stops(function(id) likes:remove(id) end, like)
  stops(function(id) items:insert({ name = id }) end)
  stops(function(id) items:set(id, { name = id }) end)
  stops(world.destroy, add)
  stops(function(id) world.transaction(add, id) end)
  stops(function(id) world.begin(); add(id); world.commit() end)
  stops(function(id) world.map(likes + likes, function() add(id) end) end, like)
  stops(function() world.undo() end, delete)
  stops(function() world.undo() end, function(id) world.transaction("Mark", add, id) end)
  stops(function() world.redo() end, function(id) delete(id); world.undo() end)
  stops(function() collectgarbage(); world.flush() end, function() add(world.id({})) end)
  local path, _ <close> = check.temporary_path()
  stops(function() world.load(path) end, function() world.save(path); add(world.id()) end)
end)

test("a time limit stops the function of a map or a transaction", function(world)
  local mark = world.any()
  mark:add(world.id())
  is_stopped(function() world.map(mark, linger) end)
  is_stopped(function() world.transaction(function() world.id(); linger() end) end)
  equal(world.count(), 1)
end)

test("short callbacks count together, and with their caller", function(world)
  local number, id = world.any(), world.id()
  number:set(id, 0)
  world.on_change(number, function() work(1000) end)
  is_stopped(function() for _ = 1, 30 do number:set(id, {}) end end)
  is_stopped(function() work(19500); number:set(id, {}) end)
end)

test("line, call and return hooks see a callback", function(world)
  local mark, seen = world.any(), {}
  local function callback() return nil end
  world.on_add(mark, callback)
  debug.sethook(function(event)
    if debug.getinfo(2, "f").func == callback then seen[#seen + 1] = event end
  end, "crl")
  mark:add(world.id())
  debug.sethook()
  equal(seen, { "call", "line", "return" })
end)

test("a hook that is changed or removed is obeyed at once, even from a callback", function(world)
  local mark, heard, inside = world.any(), {}, nil
  local function callback()
    if inside then inside() end
    work(1000)
  end
  local function hook(name)
    debug.sethook(function() if debug.getinfo(2, "f").func == work then heard[name] = true end end, "", 100)
  end
  local function write()
    heard = {}
    mark:add(world.id())
    return heard
  end
  world.on_add(mark, callback)
  hook("first")
  equal(write(), { first = true })
  hook("second")
  equal(write(), { second = true })
  equal(coroutine.wrap(write)(), {})
  inside = debug.sethook
  equal({ write(), debug.gethook() }, { {} })
end)

test("a world does not keep the hook that it was made under", function()
  host.set_time_limit(20000)
  local world = taula.world()
  host.set_time_limit()
  local mark = world.any()
  world.on_add(mark, linger)
  mark:add(world.id())
end)

hosted("the callbacks of a host's write obey the script that called the host", function(world)
  local function resume(fn) assert(coroutine.resume(coroutine.create(fn))) end
  local function wrap(fn) coroutine.wrap(fn)() end
  for _, limit in ipairs(limits) do
    for _, run in ipairs({ runners[1], wrap, resume, function(fn) wrap(function() resume(fn) end) end }) do
      local id = world.id()
      world.on_destroy(id, linger)
      run(function()
        limit(20000)
        host.destroy(id)
        limit()
      end)
      fails("out of time", world.flush)
    end
  end
end)

hosted("a host's write from a thread that cannot be found runs its callbacks on the main one", function(world)
  local id, thread = world.id(), nil
  world.on_destroy(id, function() thread = coroutine.running() end)
  host.schedule(function() host.destroy(id) end)
  equal(thread, (coroutine.running()))
end)

test("a hook that fails at every call loses no value", function(world)
  local note, source = world.any(), {}
  local id = world.id(source)
  note:set(id, { source })
  world.on_remove(note, function() end)
  world.on_add(note, function() end)
  for _, call in ipairs({ world.commit, world.undo }) do
    if call == world.commit then world.begin("Delete"); world.destroy(id) end
    local entered = false
    debug.sethook(function()
      local called = debug.getinfo(2, "f").func
      if entered and called ~= debug.sethook then error("no calls") end
      entered = entered or called == call
    end, "c")
    local ok = pcall(call)
    debug.sethook()
    assert(not ok)
  end
  assert(note:find(id)[1] == source)
end)

check.run()
