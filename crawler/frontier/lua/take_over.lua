-- Queues a slice of the URLs that were left for a worker that knows a name. Returns its size.
-- Arguments: TakeOverScript in handover.py.

local UrlState = require('frontier.url_state')
local budget = require('frontier.budget')
local entries = require('frontier.entries')
local handovers = require('frontier.handovers')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local records = require('frontier.records')

local args = cmsgpack.unpack(ARGV[1])
local prefix = partition.prefix

local keys = redis.call('SPOP', handovers.left_for(args.name), partition.SLICE)
for _, key in ipairs(keys) do
  local record = records.find(key)
  if record and record.state == UrlState.LATER then
    redis.call('ZREM', prefix .. 'later', key)
    queues.enqueue(record, entries.read(record).host)
  elseif record and redis.call('HGET', prefix .. 'failed', key) == args.reason then
    records.take_back(record, 'failed')
    if record.is_budgeted then
      budget.admit(record)
    end
    queues.enqueue(record, entries.read(record).host)
  end
end
partition.save()
return cmsgpack.pack(#keys)
