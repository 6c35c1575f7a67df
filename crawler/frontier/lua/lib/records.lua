-- A URL's record, found by its key, and its entry, found by its discovery number.

local QUEUED, LATER, HELD, LEASED, DONE, FAILED, SKIPPED = 1, 2, 3, 4, 5, 6, 7
local COUNTER_OF = { 'waiting', 'waiting', 'held', 'leased', 'done', 'failed', 'skipped' }
-- The strategy orders the first tier. The others follow it, each in the order of discovery.
local LINKED, LISTED, SITEMAP, DOUBTFUL = 0, 1, 2, 3
local KEY_BYTES, NUMBER_BYTES = 9, 5
local ENTRIES_PER_LIST = 512

-- `history` is the strategy's: the cash that a page has spent, or what it has inherited.
-- `strays` is the fewest off-topic pages in a row that lead to it.
-- `ticket` is when it joined the line of revisits, in milliseconds.
local stored_records = bucket_table('records')
local records, changed_records = {}, {}

local function find_record(key)
  local record = records[key]
  if record then
    return record
  end
  local packed = stored_records.get(key)
  if not packed then
    return nil
  end
  local place, number, depth, score, history, strays, tier, priority, tries, crashes, paid, ticket =
    cmsgpack.unpack(packed)
  record = {
    key = key, place = place, number = number, depth = depth, score = score,
    history = history or 0, strays = strays or 0, tier = tier or LINKED, priority = priority or 0,
    tries = tries or 0, crashes = crashes or 0, paid = paid or false, ticket = ticket,
  }
  records[key] = record
  return record
end

-- In its host's queue. Redis breaks ties by bytes, so the discovery number comes first.
local function member_of(record)
  return struct.pack('>I' .. NUMBER_BYTES, record.number) .. record.key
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

-- Without the last fields, where they are 0. Every link comes this way, and most have few.
local function pack_record(r)
  if r.ticket or r.paid or r.tier + r.tries + r.crashes > 0 or r.priority ~= 0 then
    return cmsgpack.pack(
      r.place, r.number, r.depth, r.score, r.history, r.strays,
      r.tier, r.priority, r.tries, r.crashes, r.paid, r.ticket or false
    )
  elseif r.strays > 0 then
    return cmsgpack.pack(r.place, r.number, r.depth, r.score, r.history, r.strays)
  elseif r.history ~= 0 then
    return cmsgpack.pack(r.place, r.number, r.depth, r.score, r.history)
  end
  return cmsgpack.pack(r.place, r.number, r.depth, r.score)
end

local function save_records()
  for key, record in pairs(changed_records) do
    stored_records.set(key, pack_record(record))
  end
end

local function entry_slot(record)
  local list = math.floor(record.number / ENTRIES_PER_LIST)
  return prefix .. 'entries:' .. list, record.number % ENTRIES_PER_LIST
end

-- A watch is what the schedule of revisits keeps of a URL: its share of the budget, the worker's
-- `memory` of it, when it was last seen and last failed, its rate of change (in half octaves),
-- and its turn while that is being taken.
local WATCH = {
  'share', 'memory', 'seen_at', 'rate', 'weight', 'lastmod', 'failed_at', 'turn', 'is_hinted', 'misled',
}

local function pack_watch(watch)
  local fields, last = {}, 0
  for i, name in ipairs(WATCH) do
    fields[i], last = watch[name] or false, watch[name] and i or last
  end
  return { unpack(fields, 1, last) }
end

local function unpack_watch(fields)
  local watch = {}
  for i, name in ipairs(WATCH) do
    watch[name] = fields[i] or nil
  end
  return watch
end

-- An entry is the host, the URL with a zero byte in the host's place, and what few URLs have.
local function pack_entry(entry)
  local from, to = entry.href:find(entry.host, 1, true)
  local short = from and entry.href:sub(1, from - 1) .. '\0' .. entry.href:sub(to + 1) or entry.href
  local rare = { trail = entry.trail, payload = entry.payload, role = entry.role, trap = entry.trap }
  if entry.watch then
    return cmsgpack.pack(entry.host, short, rare, pack_watch(entry.watch))
  end
  return next(rare) and cmsgpack.pack(entry.host, short, rare) or cmsgpack.pack(entry.host, short)
end

-- A damaged entry reads as an empty URL, which the worker sets aside.
local function read_entry(record)
  local ok, host, short, rare, watch = pcall(cmsgpack.unpack, redis.call('LINDEX', entry_slot(record)))
  if not ok or type(host) ~= 'string' or type(short) ~= 'string' then
    return { host = '', href = '' }
  end
  local entry, at = type(rare) == 'table' and rare or {}, short:find('\0', 1, true)
  entry.host, entry.href = host, at and short:sub(1, at - 1) .. host .. short:sub(at + 1) or short
  entry.watch = type(watch) == 'table' and unpack_watch(watch) or nil
  return entry
end

local function write_entry(record, entry)
  local list, index = entry_slot(record)
  redis.call('LSET', list, index, entry and pack_entry(entry) or '')
end

local function new_record(key, entry, depth, score)
  local record = {
    key = key, number = state.known, depth = depth, score = score,
    history = 0, strays = 0, tier = LINKED, priority = 0, tries = 0, crashes = 0, paid = false,
  }
  records[key] = record
  count('known')
  redis.call('RPUSH', entry_slot(record), pack_entry(entry))
  return record
end

-- Takes a URL off the list of the 'failed' or the 'blocked'. Returns whether it was on it.
local function take_back(record, among)
  local reason = redis.call('HGET', prefix .. among, record.key)
  if reason then
    local tally = prefix .. (among == 'failed' and 'failures' or 'drops')
    redis.call('HDEL', prefix .. among, record.key)
    if redis.call('HINCRBY', tally, reason, -1) == 0 then
      redis.call('HDEL', tally, reason)
    end
  end
  return reason
end

-- Drops a URL that is in no queue any more. A later link can bring it back.
local function forget_record(record, rule)
  count(COUNTER_OF[record.place], -1)
  count('changes')
  if rules.merge == 'cash' then
    count('virtual_cash', math.max(record.score, 0))
  end
  write_entry(record, nil)
  stored_records.delete(record.key)
  records[record.key], changed_records[record.key] = nil, nil
  redis.call('HINCRBY', prefix .. 'drops', rule, 1)
end

before_reply[#before_reply + 1] = save_records
