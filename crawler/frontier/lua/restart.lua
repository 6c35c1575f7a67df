-- Queues start requests that an earlier run has ended, once in each run. It adds no new ones.
-- Arguments: RestartScript in restarts.py.

local UrlState = require('frontier.url_state')
local budget = require('frontier.budget')
local entries = require('frontier.entries')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])
local starts_key = partition.prefix .. 'starts'

-- Takes it off the books of the state that it is in. Returns whether it had ended.
local function reopen(record)
  if record.state == UrlState.DONE then
    partition.count('unwatched', -1)
    record.is_refetch = true -- So that its links are not scored twice.
  elseif record.state == UrlState.FAILED then
    records.take_back(record, 'failed')
  elseif record.state == UrlState.SKIPPED then
    records.take_back(record, 'blocked')
    redis.call('ZREM', partition.prefix .. 'barred', record.key)
  else
    return false
  end
  return true
end

for i, url in ipairs(args.urls) do
  local key, host, href = url[1], url[2], url[3]
  local extra = args.extras[i]
  if (tonumber(redis.call('HGET', starts_key, key)) or 0) < args.began_at then
    redis.call('HSET', starts_key, key, args.began_at)
    local record = records.find(key)
    if record and reopen(record) then
      local entry = { host = host, href = href, payload = extra.payload, slot = extra.slot }
      entries.write(record, entry)
      record.score, record.priority = math.max(record.score, args.score), extra.priority
      if record.is_budgeted then -- A failed URL has kept its share.
        budget.admit(record)
      end
      queues.enqueue(record, host)
    end
  end
end
return replies.save_with_status(nil)
