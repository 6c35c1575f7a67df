-- The records that all jobs share, beside the key that KEYS[1] names. Each has a key of its own,
-- which expires once all that it says is past.

local prefix = KEYS[1]:sub(1, -#'jobs' - 1)

local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

local loaded = {}

-- A record has `parties`, by name: a party is one partition of one job.
local function load(name)
  if not loaded[name] then
    local packed = redis.call('GET', prefix .. name)
    local record = packed and cmsgpack.unpack(packed) or { parties = {}, free_at = 0, kept = 0 }
    for party_name, party in pairs(record.parties) do
      if party.kept <= now then
        record.parties[party_name] = nil
      end
    end
    loaded[name] = record
  end
  return loaded[name]
end

-- Keeps a record, and one of its parties if given, at least until then.
local function keep(until_time, record, party)
  record.kept = math.max(record.kept, until_time)
  if party then
    party.kept = math.max(party.kept, until_time)
  end
end

local function save()
  for name, record in pairs(loaded) do
    if record.kept > now then
      local milliseconds = string.format('%d', math.ceil(1000 * (record.kept - now)))
      redis.call('SET', prefix .. name, cmsgpack.pack(record), 'PX', milliseconds)
    end
  end
end

return { prefix = prefix, now = now, load = load, keep = keep, save = save }
