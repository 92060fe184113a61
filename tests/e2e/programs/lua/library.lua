-- Returns what the coroutine library answers, which the binding must not change.
local lines = {}
local function note(...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = tostring(values[i]):gsub("0x%x+", "") end
  lines[#lines + 1] = table.concat(values, ", ")
end
local create, resume, wrap, close = coroutine.create, coroutine.resume, coroutine.wrap, coroutine.close
local function echo(...) return coroutine.yield(...) end
local function guarded(action, closer)
  return function() local _ <close> = setmetatable({}, {__close = closer}) action() end
end

local co = create(echo)
note(resume(co, 1, nil, 3, nil))
note(resume(co))
note(resume(co, "dead"))
note(close(co))
note(close(create(echo)))
note(select("#", resume(create(echo), table.unpack({}, 1, 5000))))
for _, call in ipairs({resume, wrap, close}) do
  note(pcall(call))
  note(pcall(call, 1))
end
note(resume(coroutine.running()))
note(pcall(close, coroutine.running()))
note(wrap(function(main) return pcall(close, main) end)(coroutine.running()))
note(wrap(function(main) return resume(main) end)(coroutine.running()))

co = create(function() error({}) end)
note(resume(co))
note(debug.traceback(co))
note(close(co))
note(close(co))

local wrapped = wrap(echo)
note(wrapped(nil, 2))
note(wrapped(3))
note(pcall(function() wrapped() end))
note(pcall(function() wrap(error)("text") end))
note(pcall(function() wrap(error)(42) end))
note(pcall(function() wrap(guarded(error, function() error("in closer") end))() end))

co = create(guarded(coroutine.yield, function() error("in closer") end))
resume(co)
note(close(co))
note(coroutine.status(co))

local depth = 0
local function nest() depth = depth + 1 return select(2, resume(create(nest))) end
note(nest(), depth)
return table.concat(lines, "\n")
