-- Gives failed or blocked URLs, and their hosts, another chance. Returns how many.
-- Arguments: ReviveScript in scripts.py.

local budget = require('frontier.budget')
local entries = require('frontier.entries')
local hosts = require('frontier.hosts')
local queues = require('frontier.queues')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

local revived = 0
for _, key in ipairs(args.keys) do
  local record = records.find(key)
  if record and records.take_back(record, args.among) then
    local host = hosts.load(entries.read(record).host)
    for _, origin in pairs(host.origins) do
      origin.dead_until = 0
    end
    -- It has had its share of the budget, and needs no second one.
    if record.is_budgeted then
      budget.admit(record)
    end
    queues.enqueue(record, host.name)
    revived = revived + 1
  end
end
return replies.save_with_status(revived)
