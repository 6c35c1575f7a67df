--! flags allow-oom
-- The names that some worker has missed. Notes which ones this worker misses and which it knows.
-- Arguments: UnknownNamesScript in handover.py.

local args = cmsgpack.unpack(ARGV[1])
local names_key = KEYS[1]
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

-- A name is dropped once it is known, and has not been missed for this long.
local KEPT_SECONDS = 60

-- When it was first missed, last missed, and last known.
local function times_of(name)
  local packed = redis.call('HGET', names_key, name)
  if packed then
    return cmsgpack.unpack(packed)
  end
  return now, now, 0
end

for _, name in ipairs(args.missed) do
  local first_missed_at, _, known_at = times_of(name)
  redis.call('HSET', names_key, name, cmsgpack.pack(first_missed_at, now, known_at))
end
for _, name in ipairs(args.known) do
  local first_missed_at, missed_at = times_of(name)
  if now - missed_at > KEPT_SECONDS then
    redis.call('HDEL', names_key, name)
  elseif redis.call('HEXISTS', names_key, name) == 1 then
    redis.call('HSET', names_key, name, cmsgpack.pack(first_missed_at, missed_at, now))
  end
end

local names = {}
for i, name in ipairs(redis.call('HKEYS', names_key)) do
  local first_missed_at, _, known_at = times_of(name)
  local unknown_name = {
    name = name, known_ago = now - known_at, waited = now - math.max(first_missed_at, known_at),
  }
  names[i] = unknown_name
end
return cmsgpack.pack(names)
