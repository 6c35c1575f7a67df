-- OPIC's cash, under the merge rule 'cash': see strategies/opic.py.

local partition = require('frontier.partition')

-- The share of its cash that a page passes on when it is revisited.
local DAMPING = 0.85
-- With fewer URLs waiting, moving them costs too little to matter.
local MANY_WAITING = 10000
local STEPS_PER_OCTAVE = 2

local frexp = math.frexp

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

-- Whether a URL may keep its place in a queue until its cash reaches the next step. While several
-- pages are under way, the order is not exact anyway. min_score needs the true ranks.
local function moves_by_steps()
  local rules, counters = partition.rules, partition.counters
  return rules.merge == 'cash' and not rules.min_score and counters.leased > 1
    and counters.waiting * rules.partitions >= MANY_WAITING
end

local function is_in_one_step(less, more)
  local fraction, exponent = frexp(less)
  local step = fraction * 2 * STEPS_PER_OCTAVE
  return less > 0 and more < (step - step % 1 + 1) / STEPS_PER_OCTAVE * 2 ^ (exponent - 1)
end

-- The virtual page pays all pages alike: by the second, whether they rest or wait in line.
local function pay_income(record, since)
  if partition.rules.merge == 'cash' then
    local income = partition.counters.income * math.max(partition.now - since, 0)
    record.score = math.max(record.score, 0) + income
    partition.count('virtual_cash', -income)
  end
end

return {
  DAMPING = DAMPING,
  add = add,
  moves_by_steps = moves_by_steps,
  is_in_one_step = is_in_one_step,
  pay_income = pay_income,
}
