-- An origin's control pages: up to two that it has served, with different answers. The first stays,
-- and the second is replaced now and then. Their signatures are in the origin's `controls`; their
-- requests, which are seldom needed, are under a key of their own.

local entries = require('frontier.entries')
local partition = require('frontier.partition')

local controls_key = partition.prefix .. 'controls'

local SECONDS_UNTIL_REPLACED = 600

local function field_of(origin_name, place)
  return place .. ' ' .. origin_name
end

-- An empty signature is that of a page that nobody has read.
local function offer(origin, origin_name, record, signature)
  local controls = origin.controls or {}
  if signature ~= '' and signature == controls[1] then
    return
  end
  if #controls == 2 and partition.now < origin.controls_at + SECONDS_UNTIL_REPLACED then
    return
  end
  local first = controls[1] and redis.call('HGET', controls_key, field_of(origin_name, 1))
  if first and cmsgpack.unpack(first) == record.key then
    return
  end
  local place, entry = math.min(#controls + 1, 2), entries.read(record)
  local packed = cmsgpack.pack(record.key, entry.href, entry.payload or false)
  redis.call('HSET', controls_key, field_of(origin_name, place), packed)
  controls[place] = signature
  origin.controls, origin.controls_at = controls, math.floor(partition.now)
end

local function of(origin, origin_name)
  local pages = {}
  for place, signature in ipairs(origin.controls or {}) do
    local packed = redis.call('HGET', controls_key, field_of(origin_name, place))
    local key, href, payload = cmsgpack.unpack(packed)
    pages[place] = { key = key, href = href, payload = payload or nil, signature = signature }
  end
  return pages
end

return { offer = offer, of = of }
