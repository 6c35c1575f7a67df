--! flags allow-oom
-- A worker's sign of life: renews all that it holds, and reports who is there.
-- KEYS: workers, loaders, refresh lock, members.
-- args: worker, seconds (0 to leave), loading, where, label; or lists_members

local args = cmsgpack.unpack(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

if args.worker then
  redis.call('ZADD', KEYS[1], now + args.seconds, args.worker)
  redis.call('HSET', KEYS[4], args.worker, cmsgpack.pack(now, args.where or '', args.label or ''))
  if args.loading then
    redis.call('ZADD', KEYS[2], 'XX', now + args.seconds, args.loading)
  end
  if redis.call('GET', KEYS[3]) == args.worker then
    redis.call('PEXPIRE', KEYS[3], math.ceil(args.seconds * 1000))
  end
end
for _, gone in ipairs(redis.call('ZRANGE', KEYS[1], '-inf', now, 'BYSCORE')) do
  redis.call('ZREM', KEYS[1], gone)
  redis.call('HDEL', KEYS[4], gone)
end
if args.lists_members then
  local stored, members = redis.call('HGETALL', KEYS[4]), {}
  for i = 1, #stored, 2 do
    local at, where, label = cmsgpack.unpack(stored[i + 1])
    members[#members + 1] = { worker = stored[i], where = where, label = label, seconds_ago = now - at }
  end
  return cmsgpack.pack(members)
end
return cmsgpack.pack({
  workers = redis.call('ZCARD', KEYS[1]),
  loading = redis.call('ZCOUNT', KEYS[2], string.format('(%.17g', now), '+inf'),
  abandoned = redis.call('ZCOUNT', KEYS[2], '-inf', now),
})
