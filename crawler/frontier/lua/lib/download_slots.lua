-- Scrapy's download slots, for hosts that have requests with a `download_slot` in their `meta`. It
-- is nil in a partition that has had none.
--
-- Such a host leaves its delay and its requests at a time to slots; a request that names none is in
-- the slot of the host's name. A URL whose slot is taken steps into that slot's *line*, so that it
-- holds up no other, and goes back to its host's queue when its turn has come. A slot's fields:
--
--   requests          the keys of those under way
--   gate, rest_until  as a host's
--   throttle          see autothrottle.lua
--   called, call_at   how many URLs have left the line since one last came for a turn, and until
--                     when they are waited for

local UrlState = require('frontier.url_state')
local autothrottle = require('frontier.autothrottle')
local entries = require('frontier.entries')
local hosts = require('frontier.hosts')
local members = require('frontier.members')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local ranks = require('frontier.ranks')
local records = require('frontier.records')

if partition.counters.slotted_hosts == 0 then
  return nil
end

local prefix, rules, now = partition.prefix, partition.rules, partition.now

local PATIENCE_WITH_CALLED = 0.25
local LONGEST_ALARM = 5
-- As in Scrapy, since a spider may make up a slot for each request.
local IDLE_SECONDS = 60
local NO_RULES = {}

local loaded = {}

local function load(name)
  if not loaded[name] then
    local packed = redis.call('GET', prefix .. 'slot:' .. name)
    loaded[name] = packed and cmsgpack.unpack(packed)
      or { name = name, requests = {}, rest_until = 0, called = 0, call_at = 0 }
  end
  return loaded[name]
end

local function rules_of(slot)
  return rules.slots and rules.slots[slot.name] or NO_RULES
end

local function delay_of(slot)
  local slot_rules = rules_of(slot)
  return slot_rules.delay or rules.delay
end

local function concurrency_of(slot)
  local slot_rules = rules_of(slot)
  return slot_rules.concurrency or rules.concurrency
end

local function count_requests(slot)
  local count = 0
  for _ in pairs(slot.requests) do
    count = count + 1
  end
  return count
end

-- How many more requests it may take at once, and from when.
local function room_in(slot)
  local room = slot.gate and 0 or concurrency_of(slot) - count_requests(slot)
  local is_paced = autothrottle or delay_of(slot) > 0
  local free_at = math.max(slot.rest_until, autothrottle and autothrottle.free_at(slot) or 0)
  return is_paced and math.min(room, 1) or room, free_at
end

local function line_of(slot)
  return prefix .. 'line:' .. slot.name
end

-- A host's own requests belong to the slot of its name, which takes over the host's pace.
local function adopt_namesake(slot)
  local host = hosts.peek(slot.name)
  if not host then
    return
  end
  if not host.has_slots then
    slot.rest_until = math.max(slot.rest_until, host.rest_until)
    hosts.give_slots(hosts.load(slot.name))
  end
  slot.throttle = slot.throttle or host.throttle
end

-- For a URL that has been taken from its host's queue. Returns its slot; or nil if it must wait.
local function admit(host, record, entry)
  local slot = load(entry.slot or host.name)
  adopt_namesake(slot)
  slot.called, slot.call_at = 0, 0
  local room, free_at = room_in(slot)
  if room > 0 and free_at <= now then
    return slot
  end
  records.move(record, UrlState.LATER)
  redis.call('ZADD', line_of(slot), ranks.of(record), members.of_url(record))
  return nil
end

-- For a URL that may be in a line.
local function rerank(record)
  local entry = entries.read(record)
  local line = prefix .. 'line:' .. (entry.slot or entry.host)
  redis.call('ZADD', line, 'XX', ranks.of(record), members.of_url(record))
end

local function take(slot, key)
  slot.requests[key] = true
  slot.gate = delay_of(slot) > 0 and key or nil
end

-- Returns whether that lease had the gate.
local function open_gate(slot, key)
  local had_gate = slot.gate == key
  if had_gate then
    slot.gate = nil
  end
  return had_gate
end

local function free(slot, key)
  slot.requests[key] = nil
  open_gate(slot, key)
end

-- Those that were called may never come, if their host rests or is capped. Then more are called.
local function call_next(slot)
  local room, free_at = room_in(slot)
  if room <= 0 or math.max(free_at, slot.call_at) > now then
    return
  end
  local count = math.min(math.max(room, slot.called), partition.SLICE)
  local popped = redis.call('ZPOPMIN', line_of(slot), count)
  for i = 1, #popped, 2 do
    local record = records.find(members.name_in(popped[i]))
    if record and record.state == UrlState.LATER then
      queues.enqueue(record, entries.read(record).host)
      slot.called, slot.call_at = slot.called + 1, now + PATIENCE_WITH_CALLED
    end
  end
end

-- Of the slots that this script has touched, and those that are due.
local function move_lines()
  for _, name in ipairs(partition.due_in('slot_alarms', now)) do
    load(name)
  end
  for _, slot in pairs(loaded) do
    call_next(slot)
  end
end

local function save(slot)
  local room, free_at = room_in(slot)
  local key, has_line = prefix .. 'slot:' .. slot.name, redis.call('EXISTS', line_of(slot)) == 1
  if has_line then
    local alarm_at = room > 0 and math.max(free_at, slot.call_at, now) or now + LONGEST_ALARM
    redis.call('ZADD', prefix .. 'slot_alarms', alarm_at, slot.name)
  else
    redis.call('ZREM', prefix .. 'slot_alarms', slot.name)
  end
  redis.call('SET', key, cmsgpack.pack(slot))
  if not (has_line or next(slot.requests)) then
    redis.call('EXPIRE', key, math.ceil(math.max(free_at - now, 0)) + IDLE_SECONDS)
  end
end

partition.on_save(function()
  for _, slot in pairs(loaded) do
    save(slot)
  end
  loaded = {}
end)

return {
  load = load,
  rules_of = rules_of,
  delay_of = delay_of,
  concurrency_of = concurrency_of,
  count_requests = count_requests,
  admit = admit,
  rerank = rerank,
  take = take,
  open_gate = open_gate,
  free = free,
  move_lines = move_lines,
}
