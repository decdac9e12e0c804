-- Seeded edits by Lua and by the host, with collections in between. Each undo and redo must give the very state that
-- was there, callbacks must be able to follow it, and in the end no value may be left over.
local check = require("check")
local host = require("host")
local equal = check.equal

local SEEDS, TURNS = 12, 120

local function pick(list) return list[math.random(#list)] end

local function play(world, seed)
  math.randomseed(seed)
  local items, attributes = world.table("items"), { world.any(), world.any() }
  local parent, children = world.ref({ on_target_destroy = "cascade", acyclic = true })
  local likes, liked_by = world.refs()
  local holds, holder = world.xref()
  local ids, sources, made = {}, {}, setmetatable({}, { __mode = "k" })

  local mirrors = {}
  for i, attribute in ipairs(attributes) do
    mirrors[i] = {}
    local function set(id, value) mirrors[i][id] = value.name end
    world.on_add(attribute, set); world.on_change(attribute, set)
    world.on_remove(attribute, function(id)
      mirrors[i][id] = nil
      if math.random(8) == 1 then collectgarbage() end
    end)
  end

  local function state()
    local lines = {}
    for number, id in ipairs(ids) do
      local line = {}
      if world.alive(id) then
        line = { number, items:has(id) and items:find(id).price or "", holds:find(id) or "", holder:find(id) or "" }
        for _, side in ipairs({ children, likes, liked_by }) do line[#line + 1] = table.concat(side:all(id), " ") end
      end
      for i, attribute in ipairs(attributes) do
        local name = attribute:has(id) and attribute:find(id).name or nil
        equal(mirrors[i][id], name)
        if name then line[#line + 1] = i .. "=" .. name end
      end
      if #line > 0 then lines[#lines + 1] = table.concat(line, "|") end
    end
    return table.concat(lines, "\n")
  end

  local function create()
    local source = math.random(3) == 1 and {} or nil
    local id = source and world.id(source) or world.id()
    ids[#ids + 1], sources[id] = id, source
    return id
  end
  local function living() -- often one of the first, so that some lists grow long
    for _ = 1, #ids > 0 and 20 or 0 do
      local id = ids[math.random(math.min(#ids, pick({ 4, #ids })))]
      if world.alive(id) then return id end
    end
    return create()
  end
  local function set_value()
    local id = living()
    local value = { name = math.random(1 << 30), sources[id] }
    made[value] = true
    pick(attributes):set(id, value)
  end
  local edits = {
    create, set_value, set_value, set_value,
    function() pick(attributes):remove(living()) end,
    function() pick({ world.destroy, host.destroy })(living()) end,
    function() local id = living(); items:set(id, { name = id, price = math.random(99) }) end,
    function() pcall(parent.set, parent, living(), living()) end,
    function() likes:add(living(), living()) end,
    function() liked_by:add(living(), living()) end,
    function() holds:set(living(), living()) end,
    function() local id = living(); likes:remove(id, likes:all(id)[1] or id) end,
    function()
      local id = living()
      local first = likes:all(id)[1] or id
      likes:remove(id, first); likes:add(id, first)
    end,
    function() collectgarbage("step") end,
  }
  local function edit() for _ = 1, math.random(4) do pick(edits)() end end
  local function take_back() edit(); error("taken back") end

  -- By the number of steps that are done.
  local states, known_to_host, done, total = { [0] = state() }, {}, 0, 0
  local function make_step(by_host)
    local label = tostring(math.random(1 << 30))
    local host_done = host.steps()
    if by_host then
      host.begin(label); edit(); create(); host.commit()
    else
      world.transaction(label, function()
        edit()
        if math.random(4) == 1 then pcall(world.transaction, take_back) end
      end)
    end
    if world.history()[done + 1] == label then
      done, total = done + 1, done + 1
      states[done], known_to_host[done] = state(), host.steps() > host_done
    end
  end
  for _ = 1, TURNS do
    local choice, by_host = math.random(10), math.random(2) == 1
    if choice <= 5 then
      make_step(by_host)
    elseif choice <= 7 then
      for _ = 1, math.min(done, math.random(3)) do
        (by_host and known_to_host[done] and host or world).undo()
        done = done - 1
      end
    elseif choice <= 9 then
      for _ = 1, math.min(total - done, math.random(4)) do
        done = done + 1;
        (by_host and known_to_host[done] and host or world).redo()
      end
    else
      pcall(world.transaction, "Taken back", take_back)
      pick({ world, host }).flush()
    end
    assert(state() == states[done], "seed " .. seed)
  end
  while world.undo() do
    done = done - 1
    assert(state() == states[done], "seed " .. seed)
  end
  equal({ done, world.count() }, { 0, 0 })
  world.clear_history()
  for _ = 1, 3 do collectgarbage() end
  equal(next(made), nil)
  host.flush()
end

check.hosted("undo and redo give back every state", function()
  for seed = 1, SEEDS do play(require("taula").world(host.new_db()), seed) end
end)

check.run()
