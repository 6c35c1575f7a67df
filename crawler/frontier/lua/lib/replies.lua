-- Replies that carry the partition's status, so that a worker need not ask for it.

local back_offs = require('frontier.back_offs')
local dropped = require('frontier.dropped')
local envelopes = require('frontier.envelopes')
local job_clock = require('frontier.job_clock')
local lanes = require('frontier.lanes')
local notices = require('frontier.notices')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')

local prefix, now, first_of = partition.prefix, partition.now, partition.first_of
local counters, rules = partition.counters, partition.rules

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
    local has_begun = counters.pass == recrawl.run
    local is_due = not has_begun or early_in == 0 or (turn and turn <= counters.vtime)
    return is_due and 0 or nil
  elseif turn then
    local token_takes = (1 - counters.tokens) / math.max(counters.turn_rate, 1e-9)
    return math.max(token_takes - (now - counters.turned_at), 0)
  end
  return early_in
end

-- Seconds until a claim would find work that is not ready now; nil if time alone brings none.
local function wake_in()
  local _, shallowest = first_of('held')
  local can_admit = shallowest and shallowest <= (rules.max_depth or math.huge)
  if can_admit or redis.call('EXISTS', prefix .. 'lowered') == 1 then
    return 0
  end
  local _, rested_at = first_of('resting')
  if rested_at then -- Parked hosts are among them, and their group's alarm comes sooner.
    local _, alarm_at = first_of('alarms')
    rested_at = math.min(rested_at, alarm_at or math.huge)
  end
  local _, retry_at = first_of('later')
  if counters.slotted_hosts > 0 then
    local _, called_at = first_of('slot_alarms')
    retry_at = called_at and math.min(called_at, retry_at or math.huge) or retry_at
  end
  if rested_at or retry_at then
    return math.max(math.min(rested_at or math.huge, retry_at or math.huge) - now, 0)
  end
  return nil
end

-- The best score of all; and each lane's, with how long its owner has had no room for more.
local function best_scores()
  local best, by_lane = nil, {}
  for _, lane in ipairs(rules.lanes) do
    local _, rank = first_of(lanes.ready_set(lane))
    if rank and ranks.is_worth_fetching(rank) then
      best = math.max(best or -rank, -rank)
      by_lane[#by_lane + 1] = { lane, -rank, now - counters['tended:' .. lane] }
    end
  end
  if rules.affinity or #rules.lanes > 1 then
    return best, by_lane
  end
  return best, nil
end

local function outbox_age()
  local serial = struct.unpack(envelopes.HEADER, redis.call('LINDEX', prefix .. 'outbox', '0'))
  return now - serial / envelopes.SERIALS_PER_SECOND
end

-- For a script that changes nothing.
local function with_status(result)
  local best, by_lane = best_scores()
  local messages = redis.call('LLEN', prefix .. 'outbox')
  local status = {
    waiting = counters.waiting,
    held = counters.held,
    leased = counters.leased,
    done = counters.done,
    failed = counters.failed,
    skipped = counters.skipped,
    signposts = counters.signposts,
    judged = counters.judged,
    on_topic = counters.on_topic,
    appraised = counters.appraised,
    new_content = counters.new_content,
    fertile_hosts = counters.fertile_hosts,
    dry_hosts = counters.dry_hosts,
    seeds = counters.seeds,
    ended = counters.ended,
    failures = counters.failures,

    budget_used = counters.paid,
    budget_pending = counters.owed,
    budget_granted = counters.granted,
    budget_released = counters.returned,
    max_pages = rules.max_pages,
    capped_hosts = redis.call('ZCARD', prefix .. 'capped'),

    elapsed = job_clock.elapsed(),
    rate = job_clock.rate(),
    max_time = rules.max_time,

    best = best,
    lanes = by_lane,
    wake_in = wake_in(),
    back_offs = back_offs.all(),
    notices = notices.all(),
    outbox = messages,
    outbox_age = messages > 0 and rules.affinity and outbox_age() or nil,

    scheduled = counters.watched,
    unscheduled = counters.unwatched,
    demand = counters.demand,
    revisits = counters.revisits,
    changed = counters.changed,
    revisit_in = revisit_in(),

    changes = counters.changes,
    scope_version = counters.scope_version,
    revision = counters.revision,
  }
  dropped.add_to(status)
  return cmsgpack.pack({ status = status, result = result })
end

local function save_with_status(result)
  partition.save()
  return with_status(result)
end

return { with_status = with_status, save_with_status = save_with_status }
