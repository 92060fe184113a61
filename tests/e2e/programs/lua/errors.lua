-- A mark's text is the chain of Lua functions that must stand below the chunk's. A slash in it
-- stands for a new frame of the interpreter.
local mark = host.mark

function fail() error("planned") end
function descend() fail() end
function later() mark("later", "later") end

pcall(descend)
mark("after pcall", "")
later()

function handler() mark("handler", "/ descend fail / handler") end
xpcall(descend, handler)
mark("after xpcall", "")

function nested() pcall(descend) mark("nested", "/ nested") fail() end
pcall(nested)
mark("after nested", "")

function lookup() mark("metamethod", "/ read / lookup") fail() end
function read() local _ = setmetatable({}, {__index = lookup}).key end
pcall(read)
mark("after metamethod", "")

function clean_up() mark("closing", "/ clean_up") end
function guarded() local _ <close> = setmetatable({}, {__close = clean_up}) descend() end
pcall(guarded)

function bad_order() descend() end
pcall(table.sort, {1, 2}, bad_order)
mark("after comparator", "")

-- The C function leaves a marker of its own after each error.
function attempt() mark("callback", "through_c / attempt") descend() end
function through_c() host.count_successes(2, attempt) mark("after callback", "through_c") end
through_c()
