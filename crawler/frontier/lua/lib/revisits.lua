-- The schedule of revisits, by stride scheduling: a page's next turn is 1 / share after its last,
-- on a virtual clock that moves only as turns are taken. So a pause leaves no backlog, and a new
-- budget needs no rewrite. As in the frontier, hosts come first: `turns` holds each host that can
-- take another revisit, by its first turn plus its `lag`, the time that it has missed while busy.
--
-- A scheduled URL keeps its entry, with a recrawl entry: see entries.lua.

local entries = require('frontier.entries')
local freshness = require('frontier.freshness')
local hosts = require('frontier.hosts')
local partition = require('frontier.partition')

local prefix, now = partition.prefix, partition.now
local counters, count = partition.counters, partition.count

local LEAST_SHARE = 1 / 64
local MISLEADING_HINTS = 2

local rules = partition.rules
local is_single_pass = rules.recrawl and rules.recrawl.once
-- A single pass in which every page is due.
local is_sync = rules.recrawl and rules.recrawl.is_sync

local function schedule_of(host)
  return prefix .. 'schedule:' .. host.name
end

local function clock_of(host)
  return counters.vtime - (host.lag or 0)
end

-- Shares hold only if few turns are taken ahead. A sync has none to hold, and queues all that fits.
local function is_busy(host)
  if is_sync and counters.waiting + counters.held < rules.max_waiting / rules.partitions / 2 then
    return false
  end
  return (host.revisiting or 0) >= hosts.concurrency_of(host)
end

-- Puts the host into `turns`, or takes it out.
local function file(host)
  local key, turn = partition.first_of('schedule:' .. host.name)
  if not key or is_busy(host) then
    redis.call('ZREM', prefix .. 'turns', host.name)
    return
  end
  -- In a single pass the clock stands at the pass's end, and all before it is due.
  if not is_single_pass then
    host.lag = math.max(host.lag or 0, counters.vtime - turn)
  end
  redis.call('ZADD', prefix .. 'turns', turn + (host.lag or 0), host.name)
end

local function schedule(key, host, turn)
  redis.call('ZADD', schedule_of(host), turn, key)
  file(host)
end

local function set_share(recrawl_entry, share)
  count('demand', share - recrawl_entry.share)
  recrawl_entry.share = share
end

local function add_evidence(host, seen)
  local field = host.name .. ' ' .. seen.group
  local packed = redis.call('HGET', prefix .. 'evidence', field)
  local sums = packed and cmsgpack.unpack(packed) or {}
  for i, amount in ipairs(seen.evidence) do
    sums[i] = (sums[i] or 0) * seen.keep + amount
  end
  redis.call('HSET', prefix .. 'evidence', field, cmsgpack.pack(sums))
end

local function note_seen(recrawl_entry, host, seen)
  if not recrawl_entry.seen_at then
    count('watched')
  end
  freshness.count(recrawl_entry, -1)
  recrawl_entry.page_state = seen.page_state
  recrawl_entry.seen_at = now - seen.age
  recrawl_entry.failed_at = nil
  recrawl_entry.rate = math.floor(2 * math.log(math.max(seen.rate, 1e-12)) / math.log(2) + 0.5)
  freshness.count(recrawl_entry, 1)
  set_share(recrawl_entry, seen.share)
  if #seen.evidence > 0 then
    add_evidence(host, seen)
  end
end

-- One failure says nothing about a page. One that has gone, or never was, is asked ever less often.
local function note_failure(recrawl_entry, outcome)
  recrawl_entry.page_state = outcome.page_state or recrawl_entry.page_state
  recrawl_entry.failed_at = now
  local code = outcome.fetch_status and outcome.fetch_status.status
  if code == 404 or code == 410 or not recrawl_entry.rate then
    freshness.count(recrawl_entry, -1)
    recrawl_entry.page_state = ''
    recrawl_entry.rate = nil
    local share = recrawl_entry.share > 0 and math.min(recrawl_entry.share, 1) or 1
    set_share(recrawl_entry, math.max(share / 2, LEAST_SHARE))
  end
end

-- The last visit has turned out to have met a wall. `page_state` is what the one before it left.
local function restore(recrawl_entry, page_state)
  recrawl_entry.page_state = page_state
  if page_state == '' then
    freshness.count(recrawl_entry, -1)
    recrawl_entry.rate = nil
  elseif not recrawl_entry.failed_at and counters.changed > 0 then
    count('changed', -1)
  end
end

-- First turns are spread over a stride, so that pages found together are not due together.
local function first_stride(key, recrawl_entry)
  return (struct.unpack('>I2', key, 8) + 1) / 2 ^ 16 / recrawl_entry.share
end

-- In a sync, one that is scheduled late belongs to the pass all the same.
local function first_turn(host, stride)
  return clock_of(host) + (is_sync and -1 or stride)
end

local function new_recrawl_entry()
  return { share = 0, page_state = '' }
end

-- Failures are counted by reason, and afresh with each run, as `revisits` is. `unanswered` are
-- those that leave us in the dark about a page that stands.
local function count_revisit(recrawl_entry, outcome)
  if counters.revisits == 0 then
    redis.call('DEL', prefix .. 'revisit_failures')
    counters.unanswered = 0
  end
  count('revisits')
  if outcome.result == 'failed' then
    redis.call('HINCRBY', prefix .. 'revisit_failures', outcome.reason, 1)
    count('unanswered', recrawl_entry.rate and 1 or 0)
  end
end

-- Returns the URL's next turn.
local function end_turn(key, recrawl_entry, host, outcome)
  host.revisiting = host.revisiting - 1
  if outcome.result == 'skipped' then
    -- One that a block or robots.txt has kept from being sent costs nothing.
    count('tokens')
  else
    count_revisit(recrawl_entry, outcome)
  end
  local turn = recrawl_entry.turn + 1 / recrawl_entry.share
  if is_sync then
    return clock_of(host) + math.max(first_stride(key, recrawl_entry), 0.001)
  elseif is_single_pass then
    return math.max(turn, clock_of(host) + 0.001 / recrawl_entry.share)
  end
  return turn
end

-- Call when a URL's fetch has ended, in whichever way.
local function reschedule(record, entry, host, outcome)
  local recrawl_entry = entry.recrawl_entry or new_recrawl_entry()
  local seen = outcome.result == 'done' and outcome.seen
  if seen then
    note_seen(recrawl_entry, host, seen)
    if recrawl_entry.is_hinted then
      recrawl_entry.misled = outcome.is_unchanged and (recrawl_entry.misled or 0) + 1 or nil
    end
  else
    note_failure(recrawl_entry, outcome)
  end
  local turn
  if recrawl_entry.turn then
    turn = end_turn(record.key, recrawl_entry, host, outcome)
    count('changed', seen and not outcome.is_unchanged and 1 or 0)
  else
    turn = clock_of(host) + first_stride(record.key, recrawl_entry)
  end
  recrawl_entry.turn, recrawl_entry.is_hinted = nil, nil
  entry.recrawl_entry = recrawl_entry
  entry.trap = nil
  entries.write(record, entry)
  redis.call('ZREM', prefix .. 'early', record.key)
  schedule(record.key, host, turn)
end

-- Schedules a page that was fetched `seen.age` seconds ago, when the job had no policy. `pace` is
-- the seconds that one unit of the virtual clock takes.
local function enrol(record, entry, seen, pace)
  local host = hosts.load(entry.host)
  entry.recrawl_entry = new_recrawl_entry()
  note_seen(entry.recrawl_entry, host, seen)
  entries.write(record, entry)
  local left = first_stride(record.key, entry.recrawl_entry) - seen.age / pace
  schedule(record.key, host, first_turn(host, math.max(left, 0)))
  count('unwatched', -1)
end

-- The same for a URL that failed.
local function enrol_failed(record, entry)
  local host = hosts.load(entry.host)
  entry.recrawl_entry, entry.trap = new_recrawl_entry(), nil
  note_failure(entry.recrawl_entry, {})
  entries.write(record, entry)
  schedule(record.key, host, first_turn(host, first_stride(record.key, entry.recrawl_entry)))
end

-- A sitemap says that the page has changed, which brings its turn forward.
local function take_hint(record, lastmod)
  local entry = entries.read(record)
  local recrawl_entry = entry.recrawl_entry
  if not recrawl_entry or recrawl_entry.lastmod == lastmod then
    return
  end
  recrawl_entry.lastmod = lastmod
  local is_news = lastmod > (recrawl_entry.failed_at or recrawl_entry.seen_at)
  if is_news and not is_sync and (recrawl_entry.misled or 0) < MISLEADING_HINTS then
    local host = hosts.load(entry.host)
    recrawl_entry.is_hinted = true
    redis.call('ZADD', schedule_of(host), 'XX', 'LT', clock_of(host), record.key)
    file(host)
  end
  entries.write(record, entry)
end

return {
  LEAST_SHARE = LEAST_SHARE,
  schedule_of = schedule_of,
  clock_of = clock_of,
  file = file,
  schedule = schedule,
  reschedule = reschedule,
  restore = restore,
  enrol = enrol,
  enrol_failed = enrol_failed,
  take_hint = take_hint,
}
