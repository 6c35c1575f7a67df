--! use partition buckets records hosts revisits links politeness leases traps cookies outcomes turns
-- Leases the best URLs that may be fetched now.
-- args: worker, token, count, lanes (to take from), floor (the least score after the first),
-- tends (the lanes that the worker owns and has room for), lease_seconds, takes_suspect, random, totals,
-- outcomes and sightings (to commit first, which saves a round trip)

-- A URL whose lease has run out twice is a suspect. A worker holds one suspect at a time, so
-- the third time convicts the right URL.
local SUSPECT, CONVICTED = 2, 3

-- A client that missed the reply asks again with the same token, and gets the same leases.
local receipt_key = prefix .. 'receipt:' .. args.worker
local receipt = redis.call('GET', receipt_key)
receipt = receipt and cmsgpack.unpack(receipt)
if receipt and receipt.token == args.token then
  local still_held = {}
  for _, lease in ipairs(receipt.leases) do
    if find_lease(lease.key, args.token) then
      redis.call('ZADD', prefix .. 'expiries', now + args.lease_seconds, lease.key)
      still_held[#still_held + 1] = lease
    end
  end
  return reply(still_held)
end

math.randomseed(args.random)
commit(args.outcomes, args.sightings)
wind_clock()
for _, lane in ipairs(args.tends) do
  state['tended:' .. lane] = now
end

for _, key in ipairs(due_in('expiries', now)) do
  local lease, record = find_lease(key), find_record(key)
  local host = end_lease(key, lease)
  if lease.groups then
    mark_seen(host, 0)
  end
  record.crashes = record.crashes + 1
  enqueue(record, host.name)
end

spread_depths()
for set, limit in pairs({ later = now, held = rules.max_depth or '+inf' }) do
  for _, key in ipairs(due_in(set, limit)) do
    local record = find_record(key)
    redis.call('ZREM', prefix .. set, key)
    enqueue(record, read_entry(record).host)
  end
end
for _, name in ipairs(due_in('resting', now)) do
  redis.call('ZREM', prefix .. 'resting', name)
  load_host(name)
end
local is_halted = rules.paused or (rules.max_time and elapsed() >= rules.max_time)
if recrawl and args.totals and not is_halted then
  take_turns(unpack(args.totals))
end
save_hosts()

local leases = {}

-- `task` is what the worker must do: 'fetch' the URL; or first 'resolve' its host or get its
-- 'robots'; or only 'refuse' it, so that the failure is logged and reaches an errback.
local function lease_out(host, record, entry, task, details)
  local lease = { token = args.token, host = host.name, origin = origin_name(entry.href), task = task }
  if task == 'fetch' or task == 'robots' then
    lease.groups = take_slot(host)
    lease.tier = record.tier
    host.tiers[lease.tier + 1] = host.tiers[lease.tier + 1] + 1
    details.cookies, details.delay = host.cookies, delay_of(host)
  end
  if task == 'resolve' or task == 'robots' or (task == 'fetch' and delay_of(host) > 0) then
    host.gate = record.key
  end
  if task == 'fetch' and not record.paid then
    record.paid, host.paid = true, host.paid + 1
    count('paid')
    count('owed')
  end
  lease.score, lease.trap, lease.is_free = record.score, entry.trap, entry.role == 'asset' or entry.watch ~= nil
  local watch = entry.watch
  if watch then
    lease.is_revisit = watch.seen_at ~= nil
    details.memory, details.weight, details.age = watch.memory, watch.weight, now - (watch.seen_at or now)
  end
  if recrawl then
    host.revisited, state.revisited = watch and true, watch and 1 or 0
  end
  move_record(record, LEASED)
  save_lease(record.key, lease)
  redis.call('ZADD', prefix .. 'expiries', now + args.lease_seconds, record.key)

  details.key, details.token, details.task = record.key, args.token, task
  details.host, details.href, details.payload = host.name, entry.href, entry.payload
  details.trail, details.role = entry.trail, entry.role
  details.score, details.depth, details.tries = record.score, record.depth, record.tries
  details.inherited, details.strays = record.history, record.strays
  details.suspect = record.crashes >= SUSPECT
  details.holds_gate = host.gate == record.key and concurrency_of(host) > 1
  args.takes_suspect = args.takes_suspect and not details.suspect
  leases[#leases + 1] = details
end

-- Revisits rank first, but they take turns with discovery: on a host, and among the hosts.
local function first_discovery(set, may_pay)
  local most = may_pay and '+inf' or PAID_RANK
  local found = redis.call('ZRANGE', prefix .. set, PAID_RANK, most, 'BYSCORE', 'LIMIT', 0, 1, 'WITHSCORES')
  if found[1] and worth_fetching(tonumber(found[2])) then
    return found[1], tonumber(found[2])
  end
end

-- A host that keeps refusing is asked for a URL at random: it may be only the best few that fail.
local function next_member(host)
  local may_pay = allowance() > 0 and host.paid < (rules.max_host_pages or math.huge)
  if host.strikes >= 2 and may_pay then
    local any = redis.call('ZRANDMEMBER', queue_of(host.name), 1, 'WITHSCORES')
    if worth_fetching(tonumber(any[2])) then
      return any[1]
    end
  end
  local queue = 'queue:' .. host.name
  return host.revisited and first_discovery(queue, may_pay) or first_of(queue)
end

local function take_from(host)
  local group = full_group(host)
  if group then
    return park(host, group)
  end
  local member = next_member(host)
  redis.call('ZREM', queue_of(host.name), member)
  local record = find_record(member:sub(NUMBER_BYTES + 1))
  local entry = read_entry(record)
  local origin = origin_of(host, origin_name(entry.href))
  if too_deep(record) then
    hold(record)
  elseif is_cut_off(record, entry) then
    forget_record(record, 'trap')
  elseif record.crashes >= CONVICTED then
    lease_out(host, record, entry, 'refuse', { reason = 'its worker died ' .. CONVICTED .. ' times' })
  elseif record.crashes >= SUSPECT and not args.takes_suspect then
    defer(record, now + 0.1)
  elseif not origin then
    lease_out(host, record, entry, 'fetch', {})
  elseif origin.dead_until > now then
    lease_out(host, record, entry, 'refuse', { reason = origin.reason })
  elseif origin.retry_at > now then
    defer(record, origin.retry_at)
  elseif not host.groups then
    lease_out(host, record, entry, 'resolve', {})
  elseif origin.down_since or (rules.reads_robots and origin.robots_until <= now) then
    lease_out(host, record, entry, 'robots', {
      known = origin.known, robots_url = origin.robots_url, robots_hops = origin.robots_hops,
    })
  else
    lease_out(host, record, entry, 'fetch', {
      known = origin.known, robots_version = rules.obey_robots and origin.robots_until or nil,
    })
  end
end

local function best_host(first_in)
  local member, rank, set
  for _, lane in ipairs(args.lanes) do
    local its_member, its_rank = first_in(ready_set(lane), allowance() > 0)
    if its_member and (not rank or its_rank < rank) then
      member, rank, set = its_member, its_rank, ready_set(lane)
    end
  end
  return member, rank, set
end

local function next_host()
  if state.revisited == 1 then
    local member, rank, set = best_host(first_discovery)
    if member then
      return member, rank, set
    end
  end
  return best_host(first_of)
end

for _ = 1, is_halted and 0 or args.count + SLICE do
  local member, rank, set = next_host()
  if #leases >= args.count or not member or not worth_fetching(rank)
    or (allowance() <= 0 and rank > PAID_RANK) or (#leases > 0 and args.floor and -rank < args.floor) then
    break
  end
  local host = load_host(member:sub(NUMBER_BYTES + 1))
  -- The rules may have changed since the host was filed.
  place_host(host)
  if host.set == set then
    take_from(host)
    place_host(host)
  end
end

if #leases > 0 then
  redis.call('SET', receipt_key, cmsgpack.pack({ token = args.token, leases = leases }), 'EX', 3600)
end
return reply(leases)
