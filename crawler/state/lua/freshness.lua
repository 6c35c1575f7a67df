--! flags no-writes
-- For each rate of change: its pages, and how many of them are expected to be fresh now.
-- The sums are kept by the frontier's freshness.lua.
-- Arguments: FreshnessScript in schedule.py.

local freshness = require('frontier.freshness')
local partition = require('frontier.partition')
local replies = require('frontier.replies')

local found = {}
for i, half_octaves in ipairs(redis.call('HKEYS', partition.prefix .. 'freshness')) do
  local sum = freshness.load(half_octaves)
  found[i] = { sum.pages, sum.fresh }
end
return replies.with_status(found)
