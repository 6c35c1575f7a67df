--! use partition buckets records hosts
-- Gives failed or blocked URLs, and their hosts, another chance. Returns how many.
-- args: urls (their keys), among ('failed' or 'blocked')

local tally = prefix .. (args.among == 'failed' and 'failures' or 'drops')
local revived = 0
for _, key in ipairs(args.urls) do
  local reason = redis.call('HGET', prefix .. args.among, key)
  if reason then
    redis.call('HDEL', prefix .. args.among, key)
    if redis.call('HINCRBY', tally, reason, -1) == 0 then
      redis.call('HDEL', tally, reason)
    end
    local record = find_record(key)
    local host = load_host(read_entry(record).host)
    for _, origin in pairs(host.origins) do
      origin.dead_until = 0
    end
    -- It has had its share of the budget, and needs no second one.
    if record.paid then
      count('owed')
    end
    enqueue(record, host.name)
    revived = revived + 1
  end
end
return reply(revived)
