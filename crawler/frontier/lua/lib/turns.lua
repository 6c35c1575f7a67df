-- Takes the turns of revisits that the budget allows: their URLs go into their hosts' queues.

local UrlState = require('frontier.url_state')
local barred = require('frontier.barred')
local budget = require('frontier.budget')
local cash = require('frontier.cash')
local entries = require('frontier.entries')
local hosts = require('frontier.hosts')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local records = require('frontier.records')
local revisits = require('frontier.revisits')

local prefix, now, counters = partition.prefix, partition.now, partition.counters
local recrawl = partition.rules.recrawl

-- All that can be saved up, so that no pause is followed by a rush.
local BURST_SECONDS = 0.25
-- No turn is further ahead than the longest stride.
local PAST_ALL_TURNS = 4 / revisits.LEAST_SHARE

-- Adds the tokens that the time since the last call has earned, or begins a single pass.
local function advance(totals)
  local pages = math.max(totals.pages, counters.watched, 1)
  local demand = math.max(totals.demand, counters.demand, revisits.LEAST_SHARE)
  local job_rate = recrawl.rate or pages / recrawl.usual_interval
  local seconds = counters.turned_at > 0 and math.max(now - counters.turned_at, 0) or 0
  counters.income = (1 - cash.DAMPING) / pages / math.max(pages / job_rate, recrawl.least)
  if not recrawl.once then
    local own_rate = job_rate * counters.demand / demand
    counters.turned_at = now
    counters.turn_rate = own_rate
    counters.tokens = math.min(counters.tokens + seconds * own_rate, 1 + BURST_SECONDS * own_rate)
  elseif counters.pass ~= recrawl.run then
    local pace = demand / job_rate
    counters.turned_at = now
    counters.pass = recrawl.run
    counters.vtime = counters.vtime + (recrawl.is_sync and PAST_ALL_TURNS or seconds / pace)
  end
end

-- URLs whose turn came before `recrawl.least` had passed are due as soon as it has.
local function schedule_early()
  for _, key in ipairs(partition.due_in('early', now - recrawl.least)) do
    local host = hosts.load(entries.read(records.find(key)).host)
    redis.call('ZREM', prefix .. 'early', key)
    revisits.schedule(key, host, revisits.clock_of(host))
  end
end

local function is_due(turn)
  if recrawl.once then
    return turn <= counters.vtime
  end
  return counters.tokens >= 1
end

-- Returns whether a URL was queued.
local function take_one(host)
  local key, turn = unpack(redis.call('ZPOPMIN', revisits.schedule_of(host)))
  local record = records.find(key)
  local entry = entries.read(record)
  local recrawl_entry = entry.recrawl_entry
  if not recrawl_entry or record.state < UrlState.DONE then
    return false -- It is being retried, and is scheduled again when that ends.
  end
  local tried_at = recrawl_entry.failed_at or recrawl_entry.seen_at
  if now < tried_at + recrawl.least then
    redis.call('ZADD', prefix .. 'early', tried_at, key)
    return false
  end
  if record.state == UrlState.FAILED then
    records.take_back(record, 'failed')
  elseif record.state == UrlState.SKIPPED then
    records.take_back(record, 'blocked')
  end
  cash.pay_income(record, tried_at)
  recrawl_entry.turn = tonumber(turn)
  entries.write(record, entry)
  host.revisiting = (host.revisiting or 0) + 1
  record.ticket = now * 1000
  budget.admit(record)
  queues.enqueue(record, host.name)
  return true
end

-- `totals` are the whole job's, as the worker last saw them.
local function take_due(totals)
  advance(totals)
  barred.retry_due()
  schedule_early()
  for _ = 1, partition.SLICE do
    local name, turn = partition.first_of('turns')
    if not name or not is_due(turn) then
      return
    end
    local host = hosts.load(name)
    counters.vtime = math.max(counters.vtime, turn)
    if take_one(host) and not recrawl.once then
      partition.count('tokens', -1)
    end
    revisits.file(host)
  end
end

return { take_due = take_due }
