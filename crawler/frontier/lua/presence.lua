--! flags allow-oom
-- Takes a worker's heartbeat, if given, which renews all that it holds. Reports who is there.
-- Arguments: PresenceScript in roster.py.

local workers = require('frontier.workers')

local args = cmsgpack.unpack(ARGV[1])
local workers_key, members_key, loaders_key, refresh_lock_key = unpack(KEYS)
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

if args.worker then
  redis.call('ZADD', workers_key, now + args.seconds, args.worker)
  local member = cmsgpack.pack(now, args.where, args.label, args.version)
  redis.call('HSET', members_key, args.worker, member)
  if args.loading then
    redis.call('ZADD', loaders_key, 'XX', now + args.seconds, args.loading)
  end
  if redis.call('GET', refresh_lock_key) == args.worker then
    redis.call('PEXPIRE', refresh_lock_key, math.ceil(args.seconds * 1000))
  end
end
workers.forget_dead(workers_key, members_key, now)

local loading = redis.call('ZCOUNT', loaders_key, string.format('(%.17g', now), '+inf')
local presence = {
  workers = redis.call('ZCARD', workers_key),
  loading = loading,
  abandoned = redis.call('ZCARD', loaders_key) - loading,
}
return cmsgpack.pack(presence)
