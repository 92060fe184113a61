-- Starts and stops in the depth of a script, and never returns to the host to poll. The marks are
-- as in errors.lua.
local _, get_real_hook = debug.getupvalue(debug.gethook, 1)
local mark = host.mark

local function is_hooked() return (select(2, get_real_hook()) or ""):find("c") ~= nil end
function start() assert(not is_hooked() and host.start()) repeat until is_hooked() end
function stop() assert(host.stop()) repeat until not get_real_hook() end

function early() coroutine.yield() mark("made before", "/ made_early early") end
function made_early() early() end
local suspended = coroutine.wrap(made_early)
suspended()

local chain = "outer / compare / read / lookup / body"
function body() start() mark("started", chain) end
function lookup() coroutine.wrap(body)() mark("left coroutine", "outer / compare / read / lookup") end
function read() local _ = setmetatable({}, {__index = lookup}).key end
function compare() pcall(read) mark("left pcall", "outer / compare") end
function outer() table.sort({1, 2}, compare) mark("left sort", "outer") end
outer()
suspended()

function restart() stop() coroutine.yield() start() mark("restarted", "/ restart") end
suspended = coroutine.wrap(restart)
suspended()
suspended()

-- Nothing shows that `hidden` has a frame of the interpreter to itself.
function hidden() stop() start() end
function hide() local _ = setmetatable({}, {__index = function() return hidden() end}).key end
hide()
mark("after hidden", "")

function recurse(levels)
  if levels < 5000 then recurse(levels + 1) else stop() start() mark("deep") end
  if levels == 3 then mark("risen", "recurse recurse recurse") end
end
recurse(1)
stop()
