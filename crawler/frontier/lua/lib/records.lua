-- A URL's record, found by its key. Whoever changes one must `touch` or `move` it to have it saved.
--
--   state           where it is: see url_state.lua
--   number          its place in the order of discovery, which finds its entry
--   depth, score
--   history         the strategy's: the cash that a page has spent, or what it has inherited
--   off_topic_hops  the fewest off-topic pages in a row that lead to it
--   tier, priority  see ranks.lua
--   group           see url_groups.lua
--   block           the block of its host's queue that it is in, if any: see blocks.lua
--   tries, crashes  how often it has been retried; how often its lease has run out
--   is_budgeted     see budget.lua
--   ticket          when it joined the line of revisits, in milliseconds
--   location        where its page is stored, if not in the job's first: see ledger.py
--   is_refetch      see lost.lua

local buckets = require('frontier.buckets')
local entries = require('frontier.entries')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')

local prefix, counters, count = partition.prefix, partition.counters, partition.count
local LINKED = ranks.LINKED

local KEY_BYTES = 9
-- The group is stored in one number with the state, as its multiple of this.
local STATES = 16
-- By state.
local COUNTER_OF = { 'waiting', 'waiting', 'held', 'leased', 'done', 'failed', 'skipped', 'lost' }

-- MessagePack for a state, a number, a depth and a score, as the usual waiting URL has them.
local USUAL_FORM, UINT32, DOUBLE, SMALL = '>BBI4BBd', 0xce, 0xcb, 128
-- In a block, the number is stored in one string with the block's id.
local NUMBER_AND_BLOCK, USUAL_FORM_IN_BLOCK, TEN_BYTES = '>I5c5', '>BBI5c5BBd', 0xaa

-- The fields that most records lack. A table of more than eight takes twice as long to make.
local DEFAULTS = {
  __index = {
    history = 0, off_topic_hops = 0,
    tier = LINKED, priority = 0, tries = 0, crashes = 0, is_budgeted = false,
  },
}

local stored = buckets.open('records')
-- `changed` is a list, with repeats. Records are saved sooner in the order in which they were made.
local loaded, changed = {}, {}

local function find(key)
  local record = loaded[key]
  if record then
    return record
  end
  local packed = stored.get(key)
  if not packed then
    return nil
  end
  local state, number, depth, score, history, off_topic_hops,
    tier, priority, tries, crashes, is_budgeted, ticket,
    location, is_refetch = cmsgpack.unpack(packed)
  local block
  if type(number) == 'string' then
    number, block = struct.unpack(NUMBER_AND_BLOCK, number)
  end
  record = setmetatable({
    key = key, state = state % STATES, number = number, depth = depth, score = score, block = block,
    group = state >= STATES and (state - state % STATES) / STATES or nil, history = history,
  }, DEFAULTS)
  if off_topic_hops then
    record.off_topic_hops = off_topic_hops
  end
  if tier then
    record.tier, record.priority, record.tries, record.crashes = tier, priority, tries, crashes
    record.is_budgeted, record.ticket = is_budgeted, ticket
    record.location, record.is_refetch = location or nil, is_refetch
  end
  loaded[key] = record
  return record
end

local function stored_number(r)
  return r.block and struct.pack(NUMBER_AND_BLOCK, r.number, r.block) or r.number
end

-- For a record that has nothing after its score. cmsgpack would make a string of each value first.
local function pack_plain(r, state)
  local is_usual = state < SMALL and r.depth < SMALL and r.score % 1 > 0
  if is_usual and r.block then
    return struct.pack(
      USUAL_FORM_IN_BLOCK, state, TEN_BYTES, r.number, r.block, r.depth, DOUBLE, r.score
    )
  elseif is_usual and r.number < 2 ^ 32 then
    return struct.pack(USUAL_FORM, state, UINT32, r.number, r.depth, DOUBLE, r.score)
  end
  return cmsgpack.pack(state, stored_number(r), r.depth, r.score)
end

-- Without the last fields, where they are 0. Every link comes this way, and most have few.
local function pack(r)
  local state = r.group and r.state + STATES * r.group or r.state
  if r.location or r.is_refetch then
    return cmsgpack.pack(
      state, stored_number(r), r.depth, r.score, r.history, r.off_topic_hops,
      r.tier, r.priority, r.tries, r.crashes, r.is_budgeted, r.ticket or false,
      r.location or false, r.is_refetch or false
    )
  elseif r.ticket or r.is_budgeted or r.tier + r.tries + r.crashes > 0 or r.priority ~= 0 then
    return cmsgpack.pack(
      state, stored_number(r), r.depth, r.score, r.history, r.off_topic_hops,
      r.tier, r.priority, r.tries, r.crashes, r.is_budgeted, r.ticket or false
    )
  elseif r.off_topic_hops > 0 then
    return cmsgpack.pack(state, stored_number(r), r.depth, r.score, r.history, r.off_topic_hops)
  elseif r.history ~= 0 then
    return cmsgpack.pack(state, stored_number(r), r.depth, r.score, r.history)
  end
  return pack_plain(r, state)
end

-- It has no state until it is moved to one.
local function create(key, entry, depth, score)
  local record = {
    key = key, number = counters.known, depth = depth, score = score,
    history = 0, off_topic_hops = 0,
    tier = LINKED, priority = 0, tries = 0, crashes = 0, is_budgeted = false,
  }
  loaded[key] = record
  count('known')
  entries.append(record, entry)
  return record
end

local function touch(record)
  changed[#changed + 1] = record
end

local function move(record, state)
  local from, to = COUNTER_OF[record.state], COUNTER_OF[state]
  if from then
    counters[from] = counters[from] - 1
  end
  counters[to] = counters[to] + 1
  counters.changes = counters.changes + 1
  record.state = state
  touch(record)
end

-- Takes a URL off the list of the 'failed' or the 'blocked'. Returns whether it was on it.
local function take_back(record, among)
  local reason = redis.call('HGET', prefix .. among, record.key)
  if not reason then
    return false
  end
  redis.call('HDEL', prefix .. among, record.key)
  local tally = prefix .. (among == 'failed' and 'failures' or 'drops')
  if redis.call('HINCRBY', tally, reason, -1) == 0 then
    redis.call('HDEL', tally, reason)
  end
  return true
end

-- Drops a URL that is in no queue any more. A later link can bring it back.
local function forget(record, rule)
  count(COUNTER_OF[record.state], -1)
  count('changes')
  if partition.rules.merge == 'cash' then
    count('virtual_cash', math.max(record.score, 0))
  end
  entries.erase(record)
  stored.delete(record.key)
  loaded[record.key] = nil
  redis.call('HINCRBY', prefix .. 'drops', rule, 1)
end

local function save()
  local is_saved = {}
  for i = 1, #changed do
    local record = changed[i]
    if not is_saved[record] and loaded[record.key] == record then -- Or it has been forgotten.
      is_saved[record] = true
      stored.set(record.key, pack(record))
    end
  end
  changed = {}
end

partition.on_save(save)

return {
  KEY_BYTES = KEY_BYTES,
  find = find,
  create = create,
  touch = touch,
  move = move,
  take_back = take_back,
  forget = forget,
  save = save,
}
