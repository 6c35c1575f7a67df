-- Makes a partition, or gives it the job's newest rules.
-- Arguments: ConfigureScript in rules.py.

local args = cmsgpack.unpack(ARGV[1])
local state_key = KEYS[1]
local prefix = state_key:sub(1, -#'state' - 1)

local function stored(counter)
  return tonumber(redis.call('HGET', state_key, counter))
end

local revision = stored('revision')
if not revision and not args.create then
  return redis.error_reply('NOJOB the partition is gone')
end
if not revision then
  redis.call('HSET', state_key, 'created_at', redis.call('TIME')[1])
end
if not revision or revision < args.revision then
  redis.call('HSET', state_key, 'rules', args.rules, 'revision', args.revision)
  -- A job that revisits never ends, so its clock and its count of revisits are each run's own.
  if args.run > (stored('run') or 0) then
    redis.call(
      'HSET', state_key, 'run', args.run, 'elapsed', 0, 'wound_at', 0, 'revisits', 0, 'changed', 0
    )
  end
  -- max_pages may have fallen, so what is unused goes back to the ledger: see lib/budget.lua.
  local granted, released, used = unpack(
    redis.call('HMGET', state_key, 'granted', 'returned', 'paid')
  )
  local unused = (granted or 0) - (released or 0) - (used or 0)
  redis.call('HINCRBY', state_key, 'returned', math.max(unused, 0))
  -- Hosts at the old max_host_pages are judged again as they wake.
  redis.call('ZUNIONSTORE', prefix .. 'resting', 2, prefix .. 'resting', prefix .. 'capped')
  redis.call('DEL', prefix .. 'capped')
end
return cmsgpack.pack(nil)
