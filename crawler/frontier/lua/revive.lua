-- Gives failed or blocked URLs, and their hosts, another chance. Returns how many.
-- Arguments: ReviveScript in scripts.py.

local budget = require('frontier.budget')
local entries = require('frontier.entries')
local hosts = require('frontier.hosts')
local partition = require('frontier.partition')
local politeness = require('frontier.politeness')
local queues = require('frontier.queues')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

local function is_wanted(host_name)
  return not args.only_given_up
    or redis.call('SISMEMBER', partition.prefix .. 'given_up', host_name) == 1
end

local revived = 0
for _, key in ipairs(args.keys) do
  local record = records.find(key)
  local entry = record and entries.read(record)
  if record and is_wanted(entry.host) and records.take_back(record, args.among) then
    if entry.refusal then
      entry.refusal = nil
      entries.write(record, entry)
    end
    local host = hosts.load(entry.host)
    politeness.reopen(host, args.only_given_up)
    -- It has had its share of the budget, and needs no second one.
    if record.is_budgeted then
      budget.admit(record)
    end
    queues.enqueue(record, host.name)
    revived = revived + 1
  end
end
return replies.save_with_status(revived)
