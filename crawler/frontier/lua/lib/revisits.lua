-- The schedule of revisits, by stride scheduling: a page's next turn is 1 / share after its last,
-- on a virtual clock that moves only as turns are taken. So a pause leaves no backlog, and a new
-- budget needs no rewrite. As in the frontier, hosts come first: `turns` holds each host that can
-- take another revisit, by its first turn plus its `lag`, the time that it has missed while busy.
--
-- A scheduled URL keeps its entry, with a `watch`: see records.lua.

local recrawl = rules.recrawl
local LEAST_SHARE_WHEN_GONE = 1 / 64
local MISLEADING_HINTS = 2
local BARRED = 'robots.txt'
-- The share of its cash that a page passes on when it is revisited: see strategies/opic.py.
local DAMPING = 0.85

-- The virtual page pays all pages alike: by the second, whether they rest or wait in line.
local function pay_income(record, since)
  if rules.merge == 'cash' then
    local income = state.income * math.max(now - since, 0)
    record.score = math.max(record.score, 0) + income
    count('virtual_cash', -income)
  end
end

local function schedule_of(host)
  return prefix .. 'schedule:' .. host.name
end

local function host_clock(host)
  return state.vtime - (host.lag or 0)
end

local function place_schedule(host)
  local key, turn = first_of('schedule:' .. host.name)
  if not key or (host.revisiting or 0) >= concurrency_of(host) then
    return redis.call('ZREM', prefix .. 'turns', host.name)
  end
  -- In a single pass the clock stands at the pass's end, and all before it is due.
  if not (recrawl and recrawl.once) then
    host.lag = math.max(host.lag or 0, state.vtime - turn)
  end
  redis.call('ZADD', prefix .. 'turns', turn + (host.lag or 0), host.name)
end

local function schedule(key, host, turn)
  redis.call('ZADD', schedule_of(host), turn, key)
  place_schedule(host)
end

-- Pages of one rate go stale together, so one decaying sum for each rate counts the fresh ones.
local function count_fresh(watch, sign)
  if not watch.rate then
    return
  end
  local rate, packed = 2 ^ (watch.rate / 2), redis.call('HGET', prefix .. 'freshness', watch.rate)
  local pages, fresh, at = 0, 0, now
  if packed then
    pages, fresh, at = cmsgpack.unpack(packed)
  end
  fresh = fresh * math.exp(-rate * math.max(now - at, 0))
    + sign * math.exp(-rate * math.max(now - watch.seen_at, 0))
  redis.call('HSET', prefix .. 'freshness', watch.rate, cmsgpack.pack(pages + sign, fresh, now))
end

local function set_share(watch, share)
  count('demand', share - watch.share)
  watch.share = share
end

local function add_evidence(host, seen)
  local field = host.name .. ' ' .. seen.group
  local packed = redis.call('HGET', prefix .. 'evidence', field)
  local totals = packed and cmsgpack.unpack(packed) or {}
  for i, amount in ipairs(seen.evidence) do
    totals[i] = (totals[i] or 0) * seen.keep + amount
  end
  redis.call('HSET', prefix .. 'evidence', field, cmsgpack.pack(totals))
end

-- `seen` is a Seen: see messages.py.
local function note_seen(watch, host, seen)
  count('watched', watch.seen_at and 0 or 1)
  count_fresh(watch, -1)
  watch.memory, watch.seen_at, watch.failed_at = seen.memory, now - seen.age, nil
  watch.rate = math.floor(2 * math.log(math.max(seen.rate, 1e-12)) / math.log(2) + 0.5)
  count_fresh(watch, 1)
  set_share(watch, seen.share)
  if #seen.evidence > 0 then
    add_evidence(host, seen)
  end
end

-- One failure says nothing about a page. One that has gone, or never was, is asked ever less often.
local function note_failure(watch, has_gone)
  watch.failed_at = now
  if has_gone or not watch.rate then
    count_fresh(watch, -1)
    watch.memory, watch.rate = '', nil
    set_share(watch, math.max(math.min(watch.share > 0 and watch.share or 1, 1) / 2, LEAST_SHARE_WHEN_GONE))
  end
end

-- First turns are spread over a stride, so that pages found together are not due together.
local function first_turn(key, watch)
  return (struct.unpack('>I2', key, 8) + 1) / 2 ^ 16 / watch.share
end

local function new_watch()
  return { share = 0, memory = '' }
end

-- Failures are counted by reason, and afresh with each run, as `revisits` is. `unanswered` are those
-- that leave us in the dark about a page that stands.
local function count_revisit(watch, outcome)
  if state.revisits == 0 then
    redis.call('DEL', prefix .. 'revisit_failures')
    state.unanswered = 0
  end
  count('revisits')
  if outcome.result == 'failed' then
    redis.call('HINCRBY', prefix .. 'revisit_failures', outcome.reason, 1)
    count('unanswered', watch.rate and 1 or 0)
  end
end

-- Call when a URL's fetch has ended, in whichever way.
local function reschedule(record, entry, host, outcome)
  local watch = entry.watch or new_watch()
  local seen = outcome.result == 'done' and outcome.seen
  if seen then
    note_seen(watch, host, seen)
  else
    local status = outcome.contact and outcome.contact.status
    watch.memory = outcome.memory or watch.memory
    note_failure(watch, status == 404 or status == 410)
  end
  local turn = host_clock(host) + first_turn(record.key, watch)
  if watch.turn then
    host.revisiting = host.revisiting - 1
    -- One that a block or robots.txt has kept from being sent costs nothing.
    if outcome.result == 'skipped' then
      count('tokens')
    else
      count_revisit(watch, outcome)
    end
    count('changed', seen and not outcome.is_unchanged and 1 or 0)
    turn = watch.turn + 1 / watch.share
    if recrawl and recrawl.once then
      turn = math.max(turn, host_clock(host) + 0.001 / watch.share)
    end
  end
  if watch.is_hinted and seen then
    watch.misled = outcome.is_unchanged and (watch.misled or 0) + 1 or nil
  end
  watch.turn, watch.is_hinted = nil, nil
  entry.watch, entry.trap = watch, nil
  write_entry(record, entry)
  redis.call('ZREM', prefix .. 'early', record.key)
  schedule(record.key, host, turn)
end

-- A sitemap says that the page has changed, which brings its turn forward.
local function take_hint(record, lastmod)
  local entry = read_entry(record)
  local watch = entry.watch
  if not watch or watch.lastmod == lastmod then
    return
  end
  watch.lastmod = lastmod
  if lastmod > (watch.failed_at or watch.seen_at) and (watch.misled or 0) < MISLEADING_HINTS then
    local host = load_host(entry.host)
    watch.is_hinted = true
    redis.call('ZADD', schedule_of(host), 'XX', 'LT', host_clock(host), record.key)
    place_schedule(host)
  end
  write_entry(record, entry)
end

-- A URL that robots.txt has barred waits in `barred` until that file is due to be read again. It
-- has no share, since a site may bar far more URLs than it has pages, and it comes back as it
-- first came: in its order, and within max_pages.
local function retry_barred()
  for _, key in ipairs(due_in('barred', rules.obey_robots and now or '+inf')) do
    local record = find_record(key)
    local entry = read_entry(record)
    redis.call('ZREM', prefix .. 'barred', key)
    if redis.call('HINCRBY', prefix .. 'drops', BARRED, -1) == 0 then
      redis.call('HDEL', prefix .. 'drops', BARRED)
    end
    record.paid = entry.role == 'asset'
    count('owed', record.paid and 1 or 0)
    enqueue(record, entry.host)
  end
end
