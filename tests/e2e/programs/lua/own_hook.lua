-- Takes the hook for a while, as a sandbox or a debugger does. The marks are as in errors.lua.
local calls = 0
local function count() calls = calls + 1 end

local _, get_real_hook = debug.getupvalue(debug.gethook, 1)
assert(get_real_hook() and not debug.gethook())
debug.sethook(debug.gethook())

function take() debug.sethook(count, "c") end
function give_back()
  debug.sethook()
  repeat until (select(2, get_real_hook()) or ""):find("c")
  host.mark("given back", "give_back")
end

take()
host.hash(20000000)
coroutine.wrap(count)()
calls = 0
host.hash(1)
assert(calls == 1 and debug.gethook() == count)
give_back()
