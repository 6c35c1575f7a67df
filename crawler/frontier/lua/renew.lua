--! use partition
-- Extends the leases that a living worker still holds.
-- args: leases (pairs of key and token), lease_seconds

wind_clock()
for _, held in ipairs(args.leases) do
  local packed = redis.call('HGET', prefix .. 'leases', held[1])
  if packed and cmsgpack.unpack(packed).token == held[2] then
    redis.call('ZADD', prefix .. 'expiries', now + args.lease_seconds, held[1])
  end
end
return reply()
