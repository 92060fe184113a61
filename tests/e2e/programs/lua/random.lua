-- Nests calls, errors, coroutines and restarts at random. Each mark's text is the chain of
-- functions that Lua's debug library reports.
math.randomseed(1)
local names, resumers, suspended = {}, {}, {}
local depth_limit = 9

local function chain()
  local words, thread, level = {}, coroutine.running(), 2
  while thread do
    local call = debug.getinfo(thread, level, "f")
    if not call then
      thread, level = resumers[thread], -1
    elseif names[call.func] then
      table.insert(words, 1, names[call.func])
    end
    level = level + 1
  end
  return table.concat(words, " ")
end

local actions
function act(depth)
  for _ = 1, depth < depth_limit and 2 or 0 do actions[math.random(#actions)](depth + 1) end
  if math.random(8) == 1 then host.mark("mark", chain()) end
end

function tail(depth, ...) return act(depth) end
function fail() error() end
function crash() local _ = nil + 1 end
function catch(depth) pcall(act, depth) end
function handle(depth) xpcall(act, tick, depth) end
function tick() host.mark("mark", chain()) end
function pause(depth) if coroutine.isyieldable() then coroutine.yield() end act(depth) end
function through_c(depth) host.count_successes(1, act_at[depth]) end
function sorted(depth) table.sort({1, 2}, act_at[depth]) end
function indexed(depth) local _ = setmetatable({}, {__index = act_at[depth]}).key end
function closed(depth) local _ <close> = setmetatable({}, {__close = act_at[depth]}) act(depth) end
function iterated(depth) for _ in act_at[depth] do end end

function switch(depth)
  local thread = math.random(2) == 1 and table.remove(suspended) or coroutine.create(act)
  resumers[thread] = coroutine.running()
  if math.random(5) == 1 then coroutine.close(thread) else coroutine.resume(thread, depth) end
  if coroutine.status(thread) == "suspended" then table.insert(suspended, thread) end
end

-- An error in a callback makes the host poll.
function restart(depth)
  if math.random(10) == 1 then assert(host.stop() and host.start()) host.count_successes(1, error) end
  act(depth)
end

act_at = {}
for depth = 1, depth_limit do act_at[depth] = function() return act(depth) end end
actions = {act, tail, fail, crash, catch, catch, handle, pause, pause, through_c, sorted, indexed,
           closed, iterated, switch, switch, switch, restart}
for name, value in pairs(_G) do
  if type(value) == "function" and debug.getinfo(value).what == "Lua" then names[value] = name end
end
names[debug.getinfo(1).func] = "random.lua"

for _ = 1, 60 do catch(0) end
