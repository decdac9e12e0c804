local check = require("check")
local host = require("host")
local test, hosted, equal, fails = check.test, check.hosted, check.equal, check.fails

local function reap(world)
  collectgarbage(); collectgarbage()
  world.flush()
end

local function lua_editor(world)
  return { step = function(fn, ...) return world.transaction("Edit", fn, ...) end, destroy = world.destroy,
    undo = world.undo, redo = world.redo, drop_step = world.drop_step, clear_history = world.clear_history }
end

local host_editor = setmetatable({ step = function(fn, ...)
  host.begin("Edit")
  local result = fn(...)
  host.commit()
  return result
end }, { __index = host })

-- `fn` gets a world, and the calls with which Lua or the host works its history.
local function each_editor(name, fn)
  test(name .. " (no host)", function(world) fn(world, lua_editor(world)) end)
  hosted(name .. " (Lua)", function(world) fn(world, lua_editor(world)); host.flush() end)
  hosted(name .. " (host)", function(world) fn(world, host_editor); host.flush() end)
end

each_editor("undoing a cascade brings back values, and edges in their order", function(world, editor)
  local note, empty = world.any(), world.any()
  local parent, children = world.ref({ on_target_destroy = "cascade" })
  local likes, liked_by = world.refs()
  local root, a, b, c, leaf, value = world.id(), world.id(), world.id(), world.id(), world.id(), {}
  for _, id in ipairs({ a, b, c }) do parent:set(id, root); likes:add(id, c) end
  parent:set(leaf, b); likes:add(a, leaf); likes:add(a, a)
  note:set(b, value); note:set(leaf, { "leaf" }); empty:set(b, nil)
  editor.step(editor.destroy, b)
  for _ = 1, 2 do
    reap(world)
    equal({ children:all(root), note:count() }, { { a, c }, 0 })
    editor.undo()
    assert(note:find(b) == value and empty:has(b))
    equal({ note:find(leaf), children:all(root), children:all(b) }, { { "leaf" }, { a, b, c }, { leaf } })
    equal({ liked_by:all(c), likes:all(a) }, { { a, b, c }, { c, leaf, a } })
    editor.redo()
  end
end)

each_editor("redoing a creation brings back what the entity had at the undo", function(world, editor)
  local name, mood, parent = world.any(), world.any(), world.ref()
  local child, old = world.id(), world.id()
  parent:set(child, old)
  local id = editor.step(function()
    local made = world.id()
    name:set(made, "wolf"); mood:set(made, "calm"); parent:set(child, made)
    return made
  end)
  mood:set(id, "angry")
  for _ = 1, 2 do
    editor.undo()
    reap(world)
    equal({ world.alive(id), parent:find(child) }, { false, old })
    editor.redo()
    equal({ name:find(id), mood:find(id), parent:find(child) }, { "wolf", "angry", id })
  end
end)

each_editor("callbacks hear of what comes back, and those on the id come back too", function(world, editor)
  local note, likes = world.any(), world.refs()
  local id, other = world.id(), world.id()
  note:set(id, 1); likes:add(other, id); likes:add(other, other)
  local calls, record = check.recorder()
  local function listen(kind, subject, name)
    return world["on_" .. kind](subject, function() record(name, kind, world.origin()) end)
  end
  listen("add", note, "note"); listen("add", note + note, "archetype"); listen("add", likes, "likes")
  listen("change", likes, "likes"); listen("change", id, "id")
  local stop = listen("destroy", id, "id")
  editor.step(editor.destroy, id)
  editor.undo()
  note:set(id, 2)
  editor.redo()
  equal(calls, { { "id", "destroy", "edit" }, { "note", "add", "undo" }, { "archetype", "add", "undo" },
    { "likes", "add", "undo" }, { "id", "change", "edit" }, { "id", "destroy", "redo" } })
  stop()
  editor.undo(); editor.redo()
  equal({ #calls, world.origin() }, { 9 })
end)

each_editor("an entity that comes back is tied to its source again", function(world, editor)
  local source = {}
  local id = world.id(source)
  editor.step(editor.destroy, id)
  reap(world)
  editor.undo()
  reap(world)
  assert(world.alive(id))
  source = nil
  reap(world)
  assert(not world.alive(id))
end)

each_editor("a step keeps a source only through its entity's values", function(world, editor)
  local object, finalized = world.any(), {}
  local function make(name) return setmetatable({ name = name }, { __gc = function() finalized[name] = true end }) end
  local held, loose = make("held"), make("loose")
  local first, second = world.id(held), world.id(loose)
  object:set(first, held); object:set(second, "loose")
  editor.step(function() editor.destroy(first); editor.destroy(second) end)
  held, loose = nil, nil
  reap(world)
  equal(finalized, { loose = true })
  editor.undo()
  held = object:find(first)
  equal({ held.name, object:find(second) }, { "held", "loose" })
  reap(world)
  equal({ world.alive(first), world.alive(second) }, { true, false })
  held = nil
  reap(world)
  equal({ world.count(), finalized.held }, { 0, true })
end)

each_editor("what a step holds goes when the step does", function(world, editor)
  local object = world.any()
  local function delete()
    local source = {}
    local id = world.id(source)
    object:set(id, { source })
    world.on_destroy(id, function() return source end)
    editor.step(editor.destroy, id)
    return check.watch(source)
  end
  local function undo_creation()
    local gone = editor.step(function()
      local value = {}
      object:set(world.id(), value)
      return check.watch(value)
    end)
    editor.undo()
    return gone
  end
  for hold, forget in pairs({
    [delete] = function() editor.drop_step(1) end,
    [function() return delete() end] = editor.clear_history,
    [undo_creation] = function() editor.step(world.id) end,
  }) do
    editor.clear_history()
    local gone = hold()
    reap(world)
    assert(not gone())
    forget()
    world.flush()
    assert(gone())
  end
end)

each_editor("a destroy outside the history keeps nothing", function(world, editor)
  local note, id = world.any(), world.id()
  note:set(id, {})
  local gone = check.watch(note:find(id))
  editor.step(world.id)
  world.flush()
  editor.destroy(id)
  editor.step(world.id)
  world.flush()
  assert(gone())
end)

each_editor("steps that are taken out of order lose no edge", function(world, editor)
  local note, likes = world.any(), world.refs()
  local a, b, c = world.id(), world.id(), world.id()
  note:set(a, "a"); note:set(b, "b"); likes:add(a, b); likes:add(a, c)
  editor.step(editor.destroy, a)
  editor.step(editor.destroy, b)
  editor.undo(1)
  equal({ note:find(a), likes:all(a) }, { "a", { c } })
  editor.undo()
  equal({ note:find(b), likes:all(a) }, { "b", { b, c } })
  editor.redo(2)
  equal({ world.alive(a), note:find(b) }, { false, "b" })
  editor.undo()
  equal(likes:all(a), { b, c })
end)

each_editor("a list is whole again, in whatever order its deletions are undone", function(world, editor)
  local children, root, ids = world.xrefs(), world.id(), {}
  math.randomseed(1)
  for i = 1, 12 do ids[i] = world.id(); children:add(root, ids[i]) end
  for _ = 1, 5 do
    for _ = 1, #ids do
      local left = children:all(root)
      editor.step(editor.destroy, left[math.random(#left)])
    end
    for left = #ids, 1, -1 do
      editor.undo(math.random(left))
      local alive = {}
      for _, id in ipairs(ids) do alive[#alive + 1] = world.alive(id) and id or nil end
      equal(children:all(root), alive)
    end
  end
end)

each_editor("each life of an entity has its own values", function(world, editor)
  local note, source = world.any(), {}
  local id = world.id(source)
  note:set(id, "first")
  editor.step(editor.destroy, id)
  editor.step(function() note:set(world.id(source), "second") end)
  editor.step(editor.destroy, id)
  editor.undo()
  equal(note:find(id), "second")
  editor.undo(); editor.undo()
  equal(note:find(id), "first")
end)

each_editor("what a callback destroys in answer comes back", function(world, editor)
  local health, name, id = world.any(), world.any(), world.id()
  health:set(id, 5); name:set(id, "wolf")
  world.on_change(health, function(each, points) if points == 0 then world.destroy(each) end end)
  editor.step(function() world.id(); health:set(id, 0) end)
  assert(not world.alive(id))
  editor.undo()
  equal({ health:find(id), name:find(id) }, { 5, "wolf" })
end)

each_editor("a total that callbacks keep in a Lua value stays right", function(world, editor)
  local price, total, shop, item = world.any(), world.any(), world.id(), world.id()
  total:set(shop, 0)
  world.on_add(price, function(_, value) total:set(shop, total:find(shop) + value) end)
  world.on_remove(price, function(_, value) total:set(shop, total:find(shop) - value) end)
  price:set(item, 5)
  editor.step(editor.destroy, item)
  editor.undo()
  equal(total:find(shop), 5)
  editor.redo()
  equal(total:find(shop), 0)
end)

hosted("values that change beside a row are undone with it, before any callback runs", function(world)
  local items, gold, player = world.table("items"), world.any(), world.id()
  local sword, seen = items:insert({ name = "sword" }), {}
  gold:set(player, 10)
  world.on_change(items, function() seen[#seen + 1] = gold:find(player) end)
  for _, editor in ipairs({ lua_editor(world), host_editor }) do
    editor.step(function() items:set(sword, { price = 3 }); gold:set(player, 7) end)
    editor.undo(); editor.redo(); editor.undo()
  end
  equal(seen, { 7, 10, 7, 10, 7, 10, 7, 10 })
end)

hosted("the host's undo is heard with no callback connected, and only while a step needs that", function(world)
  local items, gold, player = world.table("items"), world.any(), world.id()
  local sword, observers = items:insert({ name = "sword" }), host.count("$observers")
  host_editor.step(function() items:set(sword, { price = 3 }); gold:set(player, 7) end)
  host.undo()
  assert(not gold:has(player))
  host.clear_history()
  world.flush()
  equal(host.count("$observers"), observers)
end)

hosted("an amended step has all its changes", function(world)
  local note, a, b = world.any(), world.id(), world.id()
  note:set(a, "a"); note:set(b, "b")
  host.begin("Erase"); note:set(b, "half"); host.destroy(a); host.commit()
  host.begin("Erase"); host.destroy(b); host.amend()
  host.undo()
  equal({ note:find(a), note:find(b), host.steps() }, { "a", "b", 0, 1 })
end)

hosted("a step that only starts with a host's callback brings back values", function(world)
  local items, note = world.table("items"), world.any()
  for _, after_another in ipairs({ false, true }) do
    local id = items:insert({ name = tostring(after_another) })
    note:set(id, "kept")
    if after_another then host_editor.step(host.set, "items", id, "price", "1") end
    host.delete_by_click(id)
    host.undo()
    equal(note:find(id), "kept")
  end
end)

hosted("the budget lets the oldest values go", function(world)
  local note, kept, watchers = world.any(), world.id(), {}
  host.limit_history(0)
  for i = 1, 3 do
    local id = world.id()
    note:set(id, {}); note:set(kept, {})
    watchers[i] = { check.watch(note:find(id)), check.watch(note:find(kept)) }
    world.transaction("Note", note.remove, note, kept)
    host_editor.step(host.destroy, id)
  end
  world.flush()
  for i, gone in ipairs(watchers) do equal({ gone[1](), gone[2]() }, { i < 3, i < 3 }) end
end)

hosted("a commit or an undo that the journal refuses leaves the values as they were", function(world)
  local path, _ <close> = check.temporary_path()
  local note, id, other = world.any(), world.id(), world.id()
  note:set(id, "kept"); note:set(other, "old")
  world.save(path)
  host.open_journal(path)
  local function edit() world.transaction("Edit", function() world.destroy(id); note:set(other, "new") end) end
  local function refuse(fn) -- the journal grows past a limit that the file is within
    repeat
      world.transaction(function() world.table("wind"):set({ x = math.random() }) end)
      local journal <close> = assert(io.open(path .. ".journal"))
    until journal:seek("end") > 8192
    assert(not host.with_file_limit(0, fn))
  end
  refuse(function() world.transaction(world.destroy, id) end)
  refuse(edit)
  equal({ note:find(id), note:find(other), world.undo() }, { "kept", "old", false })
  edit()
  refuse(world.undo)
  equal({ world.alive(id), note:find(other) }, { false, "new" })
  assert(world.undo())
  equal({ note:find(id), note:find(other) }, { "kept", "old" })
  host.free_db()
end)

test("a transaction that changes only Lua's data is a step among the others", function(world)
  local name, likes = world.any(), world.refs()
  local a, b = world.id(), world.id()
  local id = world.transaction("Create", world.id)
  world.transaction("Name", name.set, name, id, "wolf")
  world.transaction("Nothing", function() name:set(id, "bear"); name:set(id, "wolf") end)
  world.transaction("Like", function() likes:add(id, a); likes:add(id, b) end)
  world.transaction("Reorder", function() likes:remove(id, a); likes:add(id, a) end)
  equal({ world.history() }, { { "Create", "Name", "Like", "Reorder" }, 4 })
  local states = { { "wolf", { b, a } }, { "wolf", { a, b } }, { "wolf", {} }, { nil, {} } }
  for _, state in ipairs(states) do
    equal({ name:find(id), likes:all(id) }, state)
    assert(world.undo())
  end
  equal({ world.undo(), world.count(), select(2, world.history()) }, { false, 2, 0 })
  for i = #states, 1, -1 do
    assert(world.redo())
    equal({ name:find(id), likes:all(id) }, states[i])
  end
end)

test("a new step of either kind ends those of both that could be redone", function(world)
  local note, id = world.any(), world.id()
  local edits = { function() note:set(id, {}) end, world.id }
  for _, last in ipairs(edits) do
    world.clear_history()
    for _, edit in ipairs(edits) do world.transaction("Old", edit) end
    world.undo(); world.undo()
    world.transaction("New", last)
    equal({ world.redo(), world.history() }, { false, { "New" }, 1 })
  end
end)

test("an undo leaves alone what has been written outside the history", function(world)
  local note, owner = world.any(), world.xref()
  local id, sword, thief = world.id(), world.id(), world.id()
  owner:set(sword, id)
  world.transaction("Edit", function() note:set(id, "step"); owner:remove(sword) end)
  note:set(id, "later"); owner:set(sword, thief)
  world.undo()
  equal({ note:find(id), owner:find(sword) }, { "later", thief })
end)

test("a value that a callback has corrected is still undone", function(world)
  local health, id = world.any(), world.id()
  health:set(id, 5)
  world.on_change(health, function(_, points) health:set(id, math.max(points, 0)) end)
  world.transaction("Hit", health.set, health, id, -3)
  world.undo()
  equal(health:find(id), 5)
  world.redo()
  equal(health:find(id), 0)
end)

test("an old value does not keep its own entity's source alive", function(world)
  local note, source = world.any(), {}
  local id = world.id(source)
  note:set(id, source)
  world.transaction("Edit", note.set, note, id, 1)
  source = nil
  reap(world)
  equal({ world.alive(id), world.undo() }, { false, true })
end)

test("asking for the id of a deleted object does not block the undo", function(world)
  local note, source = world.any(), {}
  note:set(world.id(source), "kept")
  world.transaction("Delete", world.destroy, world.id(source))
  assert(not note:has(world.id(source)))
  world.undo()
  equal(note:find(world.id(source)), "kept")
  world.redo()
  note:set(world.id(source), "new")
  fails("Delete", world.undo)
  equal(note:find(world.id(source)), "new")
end)

test("a step that can no longer apply is passed over, or dropped", function(world)
  local note, id = world.any(), world.id()
  world.transaction("Note", note.set, note, id, 1)
  local first = world.transaction("First", world.id)
  world.destroy(world.transaction("Lost", world.id))
  fails("Lost", world.undo)
  assert(world.undo(2) and not world.alive(first))
  equal({ world.history() }, { { "Note", "Lost", "First" }, 2 })
  fails("undone already", world.undo, 3)
  fails("done already", world.redo, 1)
  for _, number in ipairs({ 0, 4, math.mininteger, math.maxinteger }) do
    fails("no such step", world.drop_step, number)
  end
  world.drop_step(2)
  assert(world.undo() and not note:has(id) and world.redo(2) and world.alive(first))
  world.drop_step(2)
  equal({ world.history() }, { { "First" }, 1 })
end)

test("the history cannot be changed inside a transaction or a callback", function(world)
  local note, id = world.any(), world.id()
  world.transaction("Note", note.set, note, id, 1)
  for _, call in ipairs({ world.undo, world.redo, world.drop_step, world.clear_history }) do
    fails("is open", world.transaction, call, 1)
    local stop = world.on_change(note, function() call(1) end)
    fails("is open", note.set, note, id, {})
    stop()
  end
  equal({ world.transaction(world.history) }, { { "Note" }, 1 })
end)

test("a callback that fails stops neither a step nor its undo", function(world)
  local note, id = world.any(), world.id()
  note:set(id, "kept")
  for _, listen in ipairs({ world.on_add, world.on_remove }) do listen(note, function() error("broken") end) end
  fails("broken", world.transaction, "Delete", world.destroy, id)
  fails("broken", world.undo)
  equal({ note:find(id), world.history() }, { "kept", { "Delete" }, 0 })
end)

check.run()
