-- Takes the hook for a while, as a sandbox or a debugger does. The marks are as in errors.lua.
local calls = 0
local function count() calls = calls + 1 end

function take() debug.sethook(count, "c") end
function give_back()
  debug.sethook()
  repeat until (select(2, debug.gethook()) or ""):find("c")
  host.mark("given back", "give_back")
end

take()
host.hash(20000000)
coroutine.wrap(count)()
calls = 0
host.hash(1)
assert(calls == 1 and debug.gethook() == count)
give_back()
