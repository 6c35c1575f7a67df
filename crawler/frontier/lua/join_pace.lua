--! flags allow-oom
-- Notes that a job is at work, and reports whether others are.
-- Arguments: JoinPaceScript in shared_pace.py.

local store = require('frontier.shared_store')

local args = cmsgpack.unpack(ARGV[1])
local now = store.now
local jobs_key, unaware_key = store.prefix .. 'jobs', store.prefix .. 'unaware'

local function keep(key, member, seconds)
  redis.call('ZADD', key, 'GT', now + seconds, member)
  local milliseconds = math.ceil(1000 * seconds)
  if redis.call('PTTL', key) < milliseconds then
    redis.call('PEXPIRE', key, milliseconds)
  end
end

local function count_living(key)
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now)
  return redis.call('ZCARD', key)
end

keep(jobs_key, args.job, args.seconds)
if args.unaware_seconds then
  keep(unaware_key, args.worker, args.unaware_seconds)
else
  redis.call('ZREM', unaware_key, args.worker)
end

local company = { other_jobs = count_living(jobs_key) - 1, unaware = count_living(unaware_key) }
return cmsgpack.pack(company)
