-- The marks are as in errors.lua.
local mark = host.mark

function last() mark("tail", "outer last") end
function middle() return last() end
function variadic(...) return middle(...) end
function tail_to_c() return mark("tail to C", "outer tail_to_c") end
function outer() variadic(1, 2) tail_to_c() mark("after tail", "outer") end
outer()

function loop(turns) if turns > 0 then return loop(turns - 1) end mark("loop", "loop") end
loop(10000)

function compare(...) mark("comparator", "sorter / compare") return false end
function sorter() table.sort({1, 2}, compare) mark("after sort", "sorter") end
sorter()

local function by_local() mark("local", "by_local") end
by_local()
local object = {}
function object:method() mark("method", "method") end
object:method()
pcall(function() mark("nameless", "/ calls.lua:23") end)

function iterate() mark("iterator", "/ iterate") end
for _ in iterate do end

function recurse(levels, name, chain)
  if levels > 1 then recurse(levels - 1, name, chain) else mark(name, chain) end
end
recurse(20, "recursion", ("recurse "):rep(20))
recurse(20000, "deep")
mark("after deep", "")

function overflow() overflow() end
pcall(overflow)
mark("after overflow", "")
