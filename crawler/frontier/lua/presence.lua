--! flags allow-oom
-- A worker's sign of life: renews all that it holds, and reports who is there.
-- KEYS: workers, loaders, refresh lock. args: worker, seconds (0 to leave), loading

local args = cmsgpack.unpack(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

if args.worker then
  redis.call('ZADD', KEYS[1], now + args.seconds, args.worker)
  if args.loading then
    redis.call('ZADD', KEYS[2], 'XX', now + args.seconds, args.loading)
  end
  if redis.call('GET', KEYS[3]) == args.worker then
    redis.call('PEXPIRE', KEYS[3], math.ceil(args.seconds * 1000))
  end
end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
return cmsgpack.pack({
  workers = redis.call('ZCARD', KEYS[1]),
  loading = redis.call('ZCOUNT', KEYS[2], string.format('(%.17g', now), '+inf'),
  abandoned = redis.call('ZCOUNT', KEYS[2], '-inf', now),
})
