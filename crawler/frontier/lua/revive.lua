--! use partition buckets records hosts
-- Gives failed URLs, and their hosts, another chance.
-- args: urls (their keys)

for _, key in ipairs(args.urls) do
  local reason = redis.call('HGET', prefix .. 'failed', key)
  if reason then
    redis.call('HDEL', prefix .. 'failed', key)
    if redis.call('HINCRBY', prefix .. 'failures', reason, -1) == 0 then
      redis.call('HDEL', prefix .. 'failures', reason)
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
  end
end
return reply()
