-- Commits what a worker has finished, then leases it the best URLs that may be fetched now.
-- Arguments: ClaimScript in scripts.py.

local UrlState = require('frontier.url_state')
local budget = require('frontier.budget')
local cookies = require('frontier.cookies')
local download_slots = require('frontier.download_slots')
local entries = require('frontier.entries')
local group_choice = require('frontier.group_choice')
local host_queues = require('frontier.host_queues')
local hosts = require('frontier.hosts')
local job_clock = require('frontier.job_clock')
local lanes = require('frontier.lanes')
local leases = require('frontier.leases')
local members = require('frontier.members')
local outcomes = require('frontier.outcomes')
local pace = require('frontier.pace')
local partition = require('frontier.partition')
local politeness = require('frontier.politeness')
local queues = require('frontier.queues')
local ranks = require('frontier.ranks')
local receipts = require('frontier.receipts')
local records = require('frontier.records')
local replies = require('frontier.replies')
local slots = require('frontier.slots')
local traps = require('frontier.traps')
local turns = require('frontier.turns')
local upkeep = require('frontier.upkeep')
local url_groups = require('frontier.url_groups')
local walls = require('frontier.walls')

local args = cmsgpack.unpack(ARGV[1])
local counters, rules, now = partition.counters, partition.rules, partition.now

-- A URL whose lease has run out twice is a suspect. A worker holds one suspect at a time, so
-- the third time convicts the right URL.
local SUSPECT, CONVICTED = 2, 3

-- The reply: each `claimed` in it is a Lease (see messages.py).
local batch = {}
local takes_suspect = args.takes_suspect

-- Enters a lease in the books. `delay` is the host's, if the task is to send a request.
local function open_lease(host, record, entry, task, delay, slot)
  local recrawl_entry = entry.recrawl_entry
  local lease = {
    token = args.token,
    task = task,
    host = host.name,
    origin = politeness.origin_name(entry.href),
    score = record.score,
    trap = entry.trap,
    is_free = entry.role == 'asset' or recrawl_entry ~= nil,
    is_revisit = recrawl_entry and recrawl_entry.seen_at ~= nil,
  }
  if delay then
    leases.take_slot(lease, host, record.tier)
  end
  if slot or (delay and rules.autothrottle) then
    lease.slot = slot and slot.name
    pace.take_own_turn(host, lease, record.key)
  end
  if task == 'resolve' or task == 'robots' or (task == 'fetch' and delay > 0) then
    host.gate = record.key
  end
  if task == 'fetch' and not record.is_budgeted then
    budget.use(record, host)
  end
  local group = task == 'fetch' and url_groups.add_pending(host.name, record.group, 1)
  if group then
    lease.url_group, group.served_at = group.id, host.paid
  end
  if rules.recrawl then
    host.revisited = recrawl_entry and true
    counters.revisited = recrawl_entry and 1 or 0
  end
  records.move(record, UrlState.LEASED)
  leases.save(record.key, lease)
  leases.extend(record.key, args.lease_seconds)
end

-- What other jobs and partitions must know of a request: see shared_pace.py.
local function add_terms(claimed, host)
  local crawl_delay, interval = hosts.crawl_delay_of(host), pace.interval_of(host)
  claimed.concurrency = hosts.concurrency_of(host)
  if crawl_delay > 0 then
    claimed.crawl_delay = crawl_delay
  end
  if interval > 0 then
    claimed.groups, claimed.interval = host.groups, interval
  end
end

-- `task` is what the worker must do: 'fetch' the URL; or first 'resolve' its host or get its
-- 'robots'; or only 'refuse' it, so that the failure is logged and reaches an errback.
-- Returns what the worker is told, for the caller to add to.
local function lease_out(host, record, entry, task, slot)
  local sends_request = task == 'fetch' or task == 'robots'
  local delay = sends_request and hosts.delay_of(host) or nil
  open_lease(host, record, entry, task, delay, slot)
  local claimed = {
    key = record.key,
    token = args.token,
    task = task,
    host = host.name,
    href = entry.href,
    payload = entry.payload,
    role = entry.role,
    retracts = entry.retracts,
    redirect_chain = entry.redirect_chain,
    seed = entry.seed,
    score = record.score,
    depth = record.depth,
    tries = record.tries,
    inherited = record.history,
    off_topic_hops = record.off_topic_hops,
    suspect = record.crashes >= SUSPECT,
    holds_gate = host.gate == record.key and hosts.concurrency_of(host) > 1,
    delay = delay,
    cookies = sends_request and cookies.for_host(host) or nil,
  }
  if sends_request then
    add_terms(claimed, host)
  end
  if slot or (sends_request and rules.autothrottle) then
    pace.add_own_terms(claimed, host, slot)
  end
  local recrawl_entry = entry.recrawl_entry
  if recrawl_entry then
    claimed.page_state = recrawl_entry.page_state
    claimed.weight = recrawl_entry.weight
    claimed.age = now - (recrawl_entry.seen_at or now)
  end
  if claimed.suspect then
    takes_suspect = false
  end
  batch[#batch + 1] = claimed
  return claimed
end

local function refuse(host, record, entry, reason)
  local claimed = lease_out(host, record, entry, 'refuse')
  claimed.reason = reason
end

-- An offsite host is looked at again when the scope has grown. So is one that an earlier release
-- resolved, if it has an asset or a sitemap.
local function is_unresolved(host, entry)
  local may_be_offsite = host.is_offsite or (entry.role and not host.scope_version)
  return not host.groups or (may_be_offsite and host.scope_version ~= counters.scope_version)
end

local function lease_request(host, origin, record, entry)
  local slot = host.has_slots and download_slots.admit(host, record, entry)
  if host.has_slots and not slot then
    return
  end
  if origin.down_since or (rules.reads_robots and origin.robots_until <= now) then
    local claimed = lease_out(host, record, entry, 'robots', slot)
    claimed.known = origin.known
    claimed.robots_url = origin.robots_url
    claimed.robots_hops = origin.robots_hops
  else
    local claimed = lease_out(host, record, entry, 'fetch', slot)
    claimed.known = origin.known
    claimed.robots_version = rules.obey_robots and origin.robots_until or nil
    claimed.is_examined = traps.is_examined(host) or nil
    walls.brief(host, origin, claimed)
  end
end

-- Decides what becomes of a URL that has been taken from its host's queue.
local function dispatch(host, record)
  local entry = entries.read(record)
  local origin = politeness.origin_of(host, politeness.origin_name(entry.href))
  if queues.is_too_deep(record) then
    queues.hold(record)
  elseif traps.is_cut_off(record, entry) then
    records.forget(record, 'trap')
  elseif record.crashes >= CONVICTED then
    refuse(host, record, entry, 'its worker died ' .. CONVICTED .. ' times')
  elseif record.crashes >= SUSPECT and not takes_suspect then
    queues.defer(record, now + 0.1)
  elseif entry.refusal then
    refuse(host, record, entry, entry.refusal)
  elseif not origin then
    lease_out(host, record, entry, 'fetch')
  elseif origin.dead_until > now then
    refuse(host, record, entry, origin.reason)
  elseif origin.retry_at > now then
    queues.defer(record, origin.retry_at)
  elseif is_unresolved(host, entry) then
    host.groups, host.scope_version = nil, counters.scope_version
    lease_out(host, record, entry, 'resolve')
  else
    lease_request(host, origin, record, entry)
  end
end

-- The span of the ranks that are no revisit's. Revisits rank first, but they take turns with
-- discovery: on a host, and among the hosts.
local function discovery_span(has_budget)
  return ranks.BUDGETED, has_budget and '+inf' or ranks.BUDGETED
end

-- In a set of ready hosts: the first that offers no revisit, and its rank.
local function first_discovery(set, has_budget)
  local low, high = discovery_span(has_budget)
  local member, rank = unpack(redis.call(
    'ZRANGEBYSCORE', partition.prefix .. set, low, high, 'LIMIT', '0', '1', 'WITHSCORES'
  ))
  rank = tonumber(rank)
  if member and ranks.is_worth_fetching(rank) then
    return member, rank
  end
  return nil
end

-- `member` is the first of its kind. If it is in a group, the choice among the groups goes instead.
local function or_from_groups(host, member, rank)
  if not (member and ranks.is_grouped(rank)) then
    return member
  end
  local choice = group_choice.choose(host)
  return choice and group_choice.take(host, choice)
end

local function next_discovery_of(host, has_budget)
  local member, rank = host_queues.first(host.name, discovery_span(has_budget))
  local is_wanted = member and (ranks.is_worth_fetching(rank) or ranks.is_grouped(rank))
  return is_wanted and or_from_groups(host, member, rank)
end

local function next_record_of(host)
  local has_budget = budget.has_room() and not hosts.is_capped(host)
  if host.strikes >= 2 and has_budget then
    -- A host that keeps refusing is asked for a URL at random: only the best few may be failing.
    local any = host_queues.any(host.name)
    if ranks.is_worth_fetching(ranks.of(any)) then
      return any
    end
  end
  local member = host.revisited and next_discovery_of(host, has_budget)
    or or_from_groups(host, host_queues.first(host.name))
  return records.find(members.name_in(member))
end

local function take_from(host)
  local busy_group, free_at = slots.busy_group_of(host)
  if busy_group then
    slots.park(host, busy_group, free_at)
    return
  end
  local record = next_record_of(host)
  queues.remove(record, host.name)
  dispatch(host, record)
end

-- Of the hosts that `first_in` finds in the worker's lanes: the best, its rank, and its set.
local function best_host(first_in)
  local best, best_rank, best_set
  for _, lane in ipairs(args.lanes) do
    local set = lanes.ready_set(lane)
    local member, rank = first_in(set, budget.has_room())
    if member and (not best or rank < best_rank) then
      best, best_rank, best_set = member, rank, set
    end
  end
  return best, best_rank, best_set
end

local function next_host()
  if counters.revisited == 1 then
    local member, rank, set = best_host(first_discovery)
    if member then
      return member, rank, set
    end
  end
  return best_host(partition.first_of)
end

local function is_wanted(rank)
  local is_affordable = rank <= ranks.BUDGETED or budget.has_room()
  local is_below_floor = #batch > 0 and args.floor and -rank < args.floor
  return ranks.is_worth_fetching(rank) and is_affordable and not is_below_floor
end

local function fill_batch()
  local last_filed
  for _ = 1, args.count + partition.SLICE do
    if #batch >= args.count then
      return
    end
    local member, rank, set = next_host()
    if not member or not is_wanted(rank) then
      return
    end
    local host = hosts.load(members.name_in(member))
    -- The rules, or its site's share, may have changed since the host was filed.
    local new_rank = host == last_filed and rank or hosts.file(host)
    if host.set == set and new_rank <= rank then
      take_from(host)
      hosts.file(host)
    end
    last_filed = host
  end
end

local claimed_before = receipts.find(args.worker, args.token)
if claimed_before then
  for _, claimed in ipairs(claimed_before) do
    if leases.find(claimed.key, args.token) then
      leases.extend(claimed.key, args.lease_seconds)
      batch[#batch + 1] = claimed
    end
  end
  return replies.save_with_status(batch)
end

math.randomseed(args.random)
for name, size_and_location in pairs(args.files) do
  redis.call('HSET', partition.prefix .. 'job:files', name, size_and_location)
end
outcomes.commit(args.outcomes, args.requests_sent)
job_clock.wind()
for _, lane in ipairs(args.tends) do
  counters['tended:' .. lane] = now
end
upkeep.run()

local is_running = not rules.paused and not job_clock.is_time_up()
if is_running and rules.recrawl and args.totals then
  turns.take_due(args.totals)
end
-- The sets of ready hosts must show all of the above before any is chosen.
hosts.file_all()
if is_running then
  fill_batch()
end
if #batch > 0 then
  receipts.write(args.worker, args.token, batch)
end
return replies.save_with_status(batch)
