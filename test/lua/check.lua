-- Assertions, and a runner that repeats each test under three settings of the collector.
local host = require("host")
local check = {}

local function show(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if math.type(value) == "float" then return ("%.17g (float)"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = show(key) .. "=" .. show(item) end
  table.sort(parts)
  return "{" .. table.concat(parts, ", ") .. "}"
end

-- In depth, and an integer is not a float.
function check.equal(got, wanted)
  if show(got) ~= show(wanted) then error(("got %s, wanted %s"):format(show(got), show(wanted)), 2) end
end

function check.same_ids(got, wanted)
  table.sort(got)
  table.sort(wanted)
  check.equal(got, wanted)
end

function check.fails(words, fn, ...)
  local ok, message = pcall(fn, ...)
  if ok then error(("succeeded, but should fail with '%s'"):format(words), 2) end
  if not message:find(words, 1, true) then error(("'%s' does not say '%s'"):format(message, words), 2) end
end

-- Returns a list, and a callback that adds its arguments to that.
function check.recorder()
  local calls = {}
  return calls, function(...) calls[#calls + 1] = { ... } end
end

-- Returns a function that tells whether `object` has been freed.
function check.watch(object)
  local weak = setmetatable({ [object] = true }, { __mode = "k" })
  return function()
    for _ = 1, 3 do collectgarbage() end
    return next(weak) == nil
  end
end

-- Returns the path of an empty file, and a value whose closing removes that.
function check.temporary_path()
  local path = os.tmpname()
  return path, setmetatable({}, { __close = function() os.remove(path); os.remove(path .. ".journal") end })
end

local collectors = {
  { "incremental", 200, 100, 13 },
  { "generational", 5, 50 },
  { "incremental", 1, 400, 4 }, -- never pauses, and takes the smallest steps
}

local tests = {}

-- `fn` gets a new world, which must be sound afterwards.
function check.test(name, fn)
  tests[#tests + 1] = { name = name, fn = function()
    local world = require("taula").world()
    fn(world)
    world.flush()
    world.check()
  end }
end

-- `fn` gets the world of a host's new database, and that database.
function check.hosted(name, fn)
  tests[#tests + 1] = { name = name, fn = function()
    local db = host.new_db()
    fn(require("taula").world(db), db)
  end }
end

function check.run()
  local failures = 0
  for _, test in ipairs(tests) do
    for _, collector in ipairs(collectors) do
      collectgarbage(table.unpack(collector))
      local ok, message = xpcall(test.fn, debug.traceback)
      host.free_db()
      if not ok then
        failures = failures + 1
        print(("FAILED: %s (%s): %s"):format(test.name, table.concat(collector, " "), message))
        break
      end
    end
  end
  print(("%d tests, %d failed"):format(#tests, failures))
  assert(#tests > 0 and failures == 0, "tests failed")
end

return check
