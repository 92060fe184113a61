-- Lua calls C, which calls Lua: table.sort and its comparator.

function by_hash(one, other)
  return host.hash(one) < host.hash(other)
end

local function sort_numbers(count)
  local numbers = {}
  for i = 1, count do numbers[i] = i end
  table.sort(numbers, by_hash)
  return numbers
end

return "the first is " .. sort_numbers(1500)[1]
