-- Makes a partition, or gives it the job's newest rules.
-- args: rules, revision, create, run

local args = cmsgpack.unpack(ARGV[1])
local prefix = KEYS[1]:sub(1, -#'state' - 1)
local revision = tonumber(redis.call('HGET', KEYS[1], 'revision'))
if not revision and not args.create then
  return redis.error_reply('NOJOB the partition is gone')
end
if not revision or revision < args.revision then
  redis.call('HSET', KEYS[1], 'rules', args.rules, 'revision', args.revision)
  -- A job that revisits never ends, so its clock and its count of revisits are each run's own.
  if args.run > (tonumber(redis.call('HGET', KEYS[1], 'run')) or 0) then
    redis.call('HSET', KEYS[1], 'run', args.run, 'elapsed', 0, 'wound_at', 0, 'revisits', 0, 'changed', 0)
  end
  -- max_pages may have fallen, so what is unused goes back to the ledger.
  local account = redis.call('HMGET', KEYS[1], 'granted', 'returned', 'paid')
  local unused = (account[1] or 0) - (account[2] or 0) - (account[3] or 0)
  redis.call('HINCRBY', KEYS[1], 'returned', math.max(unused, 0))
  -- Hosts at the old max_host_pages are judged again as they wake.
  redis.call('ZUNIONSTORE', prefix .. 'resting', 2, prefix .. 'resting', prefix .. 'capped')
  redis.call('DEL', prefix .. 'capped')
end
return cmsgpack.pack(true)
