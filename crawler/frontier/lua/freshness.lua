--! use partition
--! flags no-writes
-- For each rate of change: its pages, and how many of them are expected to be fresh now.

local sums, found = redis.call('HGETALL', prefix .. 'freshness'), {}
for i = 1, #sums, 2 do
  local pages, fresh, at = cmsgpack.unpack(sums[i + 1])
  found[#found + 1] = { pages, fresh * math.exp(-2 ^ (sums[i] / 2) * math.max(now - at, 0)) }
end
return report(found)
