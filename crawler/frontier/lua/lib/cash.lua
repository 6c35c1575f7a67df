-- OPIC's cash, under the merge rule 'cash': see strategies/opic.py.

local partition = require('frontier.partition')

-- The share of its cash that a page passes on when it is revisited.
local DAMPING = 0.85

-- Cash below 2^-900 is written as its logarithm.
local function add(a, b)
  if (a >= 0 and b >= 0) or a == 0 or b == 0 then
    return a + b
  end
  local high, low = math.max(a, b), math.min(a, b)
  if high > 0 then
    return high + 2 ^ low
  end
  local exponent = high + math.log(1 + 2 ^ (low - high)) / math.log(2)
  return exponent < -900 and exponent or 2 ^ exponent
end

-- The virtual page pays all pages alike: by the second, whether they rest or wait in line.
local function pay_income(record, since)
  if partition.rules.merge == 'cash' then
    local income = partition.counters.income * math.max(partition.now - since, 0)
    record.score = math.max(record.score, 0) + income
    partition.count('virtual_cash', -income)
  end
end

return { DAMPING = DAMPING, add = add, pay_income = pay_income }
