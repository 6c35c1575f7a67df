--! flags no-writes
-- For each rate of change: its pages, and how many of them are expected to be fresh now.
-- The sums are kept by the frontier's freshness.lua.
-- Arguments: FreshnessScript in schedule.py.

local partition = require('frontier.partition')
local replies = require('frontier.replies')

local sums = redis.call('HGETALL', partition.prefix .. 'freshness')
local found = {}
for i = 1, #sums, 2 do
  local rate = 2 ^ (sums[i] / 2)
  local pages, fresh, at = cmsgpack.unpack(sums[i + 1])
  found[#found + 1] = { pages, fresh * math.exp(-rate * math.max(partition.now - at, 0)) }
end
return replies.with_status(found)
