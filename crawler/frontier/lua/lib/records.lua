-- A URL's record, found by its key, and its entry, found by its discovery number.

local QUEUED, LATER, HELD, LEASED, DONE, FAILED, SKIPPED = 1, 2, 3, 4, 5, 6, 7
local KEY_BYTES = 9
local COUNTER_OF = { 'waiting', 'waiting', 'held', 'leased', 'done', 'failed', 'skipped' }

-- Records fill small hashes, which Redis packs tightly. One hash splits in two whenever they
-- average RECORDS_PER_BUCKET (linear hashing), so none outgrows the packed form.
local RECORDS_PER_BUCKET = 40
local ENTRIES_PER_LIST = 512

local function bucket_of(key)
  local hash = struct.unpack('>I4', key, 2)
  local bucket = hash % 2 ^ state.bucket_bits
  if bucket < state.bucket_split then
    bucket = hash % 2 ^ (state.bucket_bits + 1)
  end
  return prefix .. 'records:' .. bucket
end

local function split_bucket()
  local old = prefix .. 'records:' .. state.bucket_split
  local fields, new, moved, keys = redis.call('HGETALL', old), nil, {}, {}
  count('bucket_split')
  for i = 1, #fields, 2 do
    local bucket = bucket_of(fields[i])
    if bucket ~= old then
      new, keys[#keys + 1] = bucket, fields[i]
      moved[#moved + 1] = fields[i]
      moved[#moved + 1] = fields[i + 1]
    end
  end
  if new then
    redis.call('HSET', new, unpack(moved))
    redis.call('HDEL', old, unpack(keys))
  end
  if state.bucket_split == 2 ^ state.bucket_bits then
    state.bucket_bits, state.bucket_split = state.bucket_bits + 1, 0
  end
end

local records, changed_records = {}, {}

local function find_record(key)
  local record = records[key]
  if record then
    return record
  end
  local packed = redis.call('HGET', bucket_of(key), key)
  if not packed then
    return nil
  end
  local place, number, depth, score, history, priority, tries, crashes, paid =
    cmsgpack.unpack(packed)
  record = {
    key = key, place = place, number = number, depth = depth, score = score,
    history = history or 0, priority = priority or 0, tries = tries or 0, crashes = crashes or 0,
    paid = paid or false,
  }
  records[key] = record
  return record
end

local function touch_record(record)
  changed_records[record.key] = record
end

local function move_record(record, place)
  if record.place then
    count(COUNTER_OF[record.place], -1)
  end
  count(COUNTER_OF[place])
  count('changes')
  record.place = place
  touch_record(record)
end

before_reply[#before_reply + 1] = function()
  while state.known > RECORDS_PER_BUCKET * (2 ^ state.bucket_bits + state.bucket_split) do
    split_bucket()
  end
  for key, r in pairs(changed_records) do
    local fields = { r.place, r.number, r.depth, r.score, r.history, r.priority, r.tries, r.crashes, r.paid }
    local last = #fields
    while last > 4 and (fields[last] == 0 or fields[last] == false) do
      last = last - 1
    end
    redis.call('HSET', bucket_of(key), key, cmsgpack.pack(unpack(fields, 1, last)))
  end
end

local function entry_slot(record)
  return prefix .. 'entries:' .. math.floor(record.number / ENTRIES_PER_LIST), record.number % ENTRIES_PER_LIST
end

-- The host is stored once: its place in the URL is marked by a zero byte.
local function pack_entry(entry)
  local from, to = entry.href:find(entry.host, 1, true)
  local short = from and entry.href:sub(1, from - 1) .. '\0' .. entry.href:sub(to + 1) or entry.href
  if entry.hops > 0 or entry.payload then
    return cmsgpack.pack(entry.host, short, entry.hops, entry.payload or false)
  end
  return cmsgpack.pack(entry.host, short)
end

-- A damaged entry reads as an empty URL, which the worker sets aside.
local function read_entry(record)
  local ok, host, short, hops, payload = pcall(cmsgpack.unpack, redis.call('LINDEX', entry_slot(record)))
  if not ok or type(host) ~= 'string' or type(short) ~= 'string' then
    return { host = '', href = '', hops = 0 }
  end
  local at = short:find('\0', 1, true)
  local href = at and short:sub(1, at - 1) .. host .. short:sub(at + 1) or short
  return { host = host, href = href, hops = tonumber(hops) or 0, payload = payload or nil }
end

local function write_entry(record, entry)
  local list, index = entry_slot(record)
  redis.call('LSET', list, index, entry and pack_entry(entry) or '')
end

local function new_record(key, entry, depth, score, priority)
  local record = {
    key = key, number = state.known, depth = depth, score = score,
    history = 0, priority = priority, tries = 0, crashes = 0, paid = false,
  }
  records[key] = record
  count('known')
  redis.call('RPUSH', entry_slot(record), pack_entry(entry))
  return record
end
