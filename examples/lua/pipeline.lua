-- A coroutine's functions stand below those of whoever resumed it.

local function is_prime(number)
  for divisor = 2, number - 1 do
    if number % divisor == 0 then return false end
  end
  return true
end

function produce_primes()
  for number = 2, math.maxinteger do
    if is_prime(number) then coroutine.yield(number) end
  end
end

local function sum(count, next_number)
  local total = 0
  for _ = 1, count do total = total + next_number() end
  return total
end

return "the sum is " .. sum(1200, coroutine.wrap(produce_primes))
