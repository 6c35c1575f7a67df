-- How many of the scheduled pages are likely to be fresh. Pages of one rate go stale together, so
-- one decaying sum for each rate counts them. A rate is kept in half octaves.

local partition = require('frontier.partition')

local key, now = partition.prefix .. 'freshness', partition.now

-- By rate: its `pages`, and how many of them are `fresh` now.
local sums = {}

local function share_left(half_octaves, since)
  return math.exp(-2 ^ (half_octaves / 2) * math.max(now - since, 0))
end

local function load(half_octaves)
  local packed = redis.call('HGET', key, half_octaves)
  if not packed then
    return { pages = 0, fresh = 0 }
  end
  local pages, fresh, at = cmsgpack.unpack(packed)
  return { pages = pages, fresh = fresh * share_left(half_octaves, at) }
end

-- With a `sign` of -1, takes the page out again.
local function count(recrawl_entry, sign)
  local half_octaves = recrawl_entry.rate
  if not half_octaves then
    return
  end
  local sum = sums[half_octaves] or load(half_octaves)
  sums[half_octaves] = sum
  sum.pages = sum.pages + sign
  sum.fresh = sum.fresh + sign * share_left(half_octaves, recrawl_entry.seen_at)
end

partition.on_save(function()
  for half_octaves, sum in pairs(sums) do
    redis.call('HSET', key, half_octaves, cmsgpack.pack(sum.pages, sum.fresh, now))
  end
end)

return { count = count, load = load }
