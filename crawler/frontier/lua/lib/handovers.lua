-- Requests that a worker has left to another version of the project: see handover.py.

local budget = require('frontier.budget')
local partition = require('frontier.partition')

-- The URLs that are out of their queues for want of this name.
local function left_for(name)
  return partition.prefix .. 'left:' .. name
end

-- Call before the outcome is applied. No request was sent, so the budget is given back.
local function note(record, host, lease, outcome)
  local handover = outcome.handover
  if record.is_budgeted and not lease.is_free then
    record.is_budgeted = false
    budget.end_pending()
    budget.refund(host)
  end
  if handover.seconds > 0 or outcome.result == 'failed' then
    redis.call('SADD', left_for(handover.name), record.key)
  end
end

return { left_for = left_for, note = note }
