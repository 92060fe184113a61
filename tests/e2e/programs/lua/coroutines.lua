-- The marks are as in errors.lua.
local mark = host.mark

function pause() coroutine.yield() mark("resumed", "second / body pause") end
function body() mark("begun", "first / body") pause() mark("returned", "second / body") end
function first(co) coroutine.resume(co) mark("after yield", "first") end
function second(co) coroutine.resume(co) mark("after end", "second") end
local co = coroutine.create(body)
first(co)
second(co)

function fail() error("planned") end
function protected() coroutine.yield() mark("across pcall", "/ protector protected") fail() end
function fresh() mark("after failure", "/ protector fresh") end
function protector() pcall(protected) fresh() end
local wrapped = coroutine.wrap(protector)
wrapped()
mark("after wrap", "")
wrapped()

function ignore() end
function guarded() local _ <close> = setmetatable({}, {__close = ignore}) fail() end
function survivor(action) pcall(action) mark("caught", "/ survivor") end
for _, action in ipairs({fail, error, guarded}) do coroutine.wrap(survivor)(action) end

coroutine.resume(coroutine.create(fail))
mark("after error", "")
pcall(coroutine.wrap(fail))
mark("after wrapped error", "")

function inner() coroutine.yield() mark("nested", "/ outer / inner") end
function outer() local go = coroutine.wrap(inner) go() coroutine.yield() go() end
wrapped = coroutine.wrap(outer)
wrapped()
wrapped()

function clean_up() mark("closing", "closer / clean_up") end
function holder() local _ <close> = setmetatable({}, {__close = clean_up}) coroutine.yield() end
function closer() coroutine.close(co) mark("after close", "closer") end
co = coroutine.create(holder)
coroutine.resume(co)
closer()

function lookup() coroutine.yield() mark("across metamethod", "/ read lookup") end
function read() local _ = setmetatable({}, {__index = lookup}).key end
wrapped = coroutine.wrap(read)
wrapped()
wrapped()
