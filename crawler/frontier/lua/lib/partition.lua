-- Opens one partition: its arguments, counters, rules and clock. `reply` closes it.

local args = cmsgpack.unpack(ARGV[1])
local prefix = KEYS[1]:sub(1, -#'state' - 1)

local stored = redis.call('HGETALL', KEYS[1])
if #stored == 0 then
  return redis.error_reply('NOJOB the partition is gone')
end

local state = setmetatable({}, { __index = function() return 0 end })
local as_loaded, rules = {}, nil
for i = 1, #stored, 2 do
  if stored[i] == 'rules' then
    rules = cjson.decode(stored[i + 1])
  else
    state[stored[i]] = tonumber(stored[i + 1])
    as_loaded[stored[i]] = state[stored[i]]
  end
end

local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

-- The most that a script takes from any one backlog, so that none runs for long.
local SLICE = 200

local before_reply = {}

local function count(counter, amount)
  state[counter] = state[counter] + (amount or 1)
end

local function first_of(name)
  local head = redis.call('ZRANGE', prefix .. name, 0, 0, 'WITHSCORES')
  return head[1], tonumber(head[2])
end

local function due_in(name, limit)
  return redis.call('ZRANGE', prefix .. name, '-inf', limit, 'BYSCORE', 'LIMIT', 0, SLICE)
end

-- Queues pop their lowest rank. A URL that has been paid for goes before all others.
local PAID_RANK = -1e300

-- From here on a rank is a tier's, whose URLs have no score. They pass only a min_score of 0.
local TIER_STEP = 2 ^ 60

local function worth_fetching(rank)
  return not rules.min_score or -rank >= rules.min_score or (rules.min_score == 0 and rank >= TIER_STEP)
end

local function allowance()
  return rules.max_pages and state.granted - state.returned - state.paid or math.huge
end

-- The job's clock runs only while workers are there to wind it, and it is not paused.
local function elapsed()
  local gap = now - state.wound_at
  return state.elapsed + (gap > 0 and gap < 3 and not rules.paused and gap or 0)
end

-- The rate is taken since the last mark but one, so over one to two such spans.
local RATE_SECONDS = 5

local function mark_rate()
  local age = now - state.marked_at
  if age >= RATE_SECONDS or age < 0 then
    local is_recent = age > 0 and age < 2 * RATE_SECONDS
    state.rate_since = is_recent and state.marked_at or now
    state.rate_base = is_recent and state.marked or state.ended
    state.marked_at, state.marked = now, state.ended
  end
end

local function wind_clock(at_once)
  if at_once or now - state.wound_at > 0.5 or now < state.wound_at then
    state.elapsed, state.wound_at = elapsed(), now
    mark_rate()
  end
end

local function save_state()
  local changed = {}
  for name, value in pairs(state) do
    if value ~= as_loaded[name] then
      changed[#changed + 1] = name
      changed[#changed + 1] = value
    end
  end
  if #changed > 0 then
    redis.call('HSET', KEYS[1], unpack(changed))
  end
end

-- Seconds until a revisit may be due; nil if none will be.
local function revisit_in()
  local recrawl = rules.recrawl
  if not recrawl then
    return nil
  end
  local _, turn = first_of('turns')
  local _, tried_at = first_of('early')
  local early_in = tried_at and math.max(tried_at + recrawl.least - now, 0)
  if recrawl.once then
    return (state.pass ~= recrawl.run or early_in == 0 or (turn and turn <= state.vtime)) and 0 or nil
  end
  local token_in = (1 - state.tokens) / math.max(state.turn_rate, 1e-9) - (now - state.turned_at)
  return turn and math.max(token_in, 0) or early_in
end

-- Ready hosts are in one set for any worker, and one for each label that hosts are pinned to.
local function ready_set(lane)
  return lane == '' and 'ready' or 'ready:' .. lane
end

-- The best score of all; and each lane's, with how long its owner has had no room for more.
local function best_of_lanes()
  local best, lanes = nil, {}
  for _, lane in ipairs(rules.lanes) do
    local _, rank = first_of(ready_set(lane))
    if rank and worth_fetching(rank) then
      best = math.max(best or -rank, -rank)
      lanes[#lanes + 1] = { lane, -rank, now - state['tended:' .. lane] }
    end
  end
  return best, (rules.affinity or #rules.lanes > 1) and lanes or nil
end

-- A letter's number follows the clock, so that none is used twice after Redis has lost writes.
local LETTERS_PER_SECOND = 2 ^ 15

local function outbox_age(length)
  local first = length > 0 and rules.affinity and redis.call('LINDEX', prefix .. 'outbox', 0)
  return first and now - struct.unpack('>I6', first) / LETTERS_PER_SECOND or nil
end

local function status()
  local best, lanes = best_of_lanes()
  local outbox = redis.call('LLEN', prefix .. 'outbox')
  local _, rested_at = first_of('resting')
  local _, retry_at = first_of('later')
  local _, shallowest = first_of('held')
  local wake_at = math.min(rested_at or math.huge, retry_at or math.huge)
  local unsettled = redis.call('EXISTS', prefix .. 'lowered') == 1
    or (shallowest and shallowest <= (rules.max_depth or math.huge))
  if unsettled then
    wake_at = now
  end
  return {
    waiting = state.waiting, held = state.held, leased = state.leased,
    done = state.done, failed = state.failed, skipped = state.skipped, signposts = state.signposts,
    paid = state.paid, owed = state.owed, granted = state.granted, returned = state.returned,
    judged = state.judged, on_topic = state.on_topic,
    seeds = state.seeds, changes = state.changes, scope_version = state.scope_version, elapsed = elapsed(),
    outbox = outbox, outbox_age = outbox_age(outbox),
    capped_hosts = redis.call('ZCARD', prefix .. 'capped'),
    best = best, lanes = lanes,
    wake_in = wake_at < math.huge and math.max(wake_at - now, 0) or nil,
    rate = (state.ended - state.rate_base) / math.max(now - state.rate_since, 1),
    watched = state.watched, unwatched = state.unwatched, demand = state.demand, revisit_in = revisit_in(),
    ended = state.ended, failures = state.failures, revisits = state.revisits, changed = state.changed,
    revision = state.revision, max_pages = rules.max_pages, max_time = rules.max_time,
  }
end

-- For a script that changes nothing.
local function report(result)
  return cmsgpack.pack({ status = status(), result = result })
end

local function reply(result)
  for _, step in ipairs(before_reply) do
    step()
  end
  -- Once any worker has been told that the time is up, it must stay so.
  if rules.max_time and state.elapsed < rules.max_time and elapsed() >= rules.max_time then
    wind_clock(true)
  end
  save_state()
  return report(result)
end
