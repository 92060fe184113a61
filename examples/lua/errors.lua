-- Functions that an error has ended leave the profile at once.

local function validate(order)
  host.hash(200000)
  if order % 50 == 0 then error("order " .. order .. " is bad", 0) end
end

function process(order)
  validate(order)
end

local function summarize(successes)
  host.hash(20000000)
  return successes .. " orders are good"
end

local summary = summarize(host.count_successes(100, process))
return summary
