-- Each host's queue of URLs, and its place among the ready, the resting and the capped hosts.

-- One step of a request's `priority` outweighs any score.
local PRIORITY_STEP = 2 ^ 20

local hosts = {}

local function load_host(name)
  local host = hosts[name]
  if not host then
    local packed = redis.call('HGET', prefix .. 'hosts', name)
    host = packed and cmsgpack.unpack(packed)
      or { active = 0, tiers = { 0, 0, 0, 0 }, paid = 0, rest_until = 0, strikes = 0, slow = 0, origins = {} }
    host.name = name
    hosts[name] = host
  end
  return host
end

local function queue_of(name)
  return prefix .. 'queue:' .. name
end

local function enqueue(record, host_name)
  local rank = record.ticket and PAID_RANK * (2 - record.ticket / 2 ^ 48)
    or record.paid and PAID_RANK or record.tier > LINKED and record.tier * TIER_STEP
    or -(record.score + record.priority * PRIORITY_STEP)
  if record.place ~= QUEUED then
    move_record(record, QUEUED)
  end
  redis.call('ZADD', queue_of(host_name), rank, member_of(record))
  load_host(host_name)
end

local function defer(record, until_time)
  move_record(record, LATER)
  redis.call('ZADD', prefix .. 'later', until_time, record.key)
end

local function hold(record)
  move_record(record, HELD)
  redis.call('ZADD', prefix .. 'held', record.depth, record.key)
end

local function too_deep(record)
  return rules.max_depth and record.depth > rules.max_depth and not record.paid
end

local function delay_of(host, set_by_user)
  local delay = math.max(set_by_user or rules.host_delays[host.name] or rules.delay, host.strain or 0)
  for _, origin in pairs(host.origins) do
    delay = math.max(delay, origin.crawl_delay or 0)
  end
  return delay
end

local function concurrency_of(host)
  local one_by_one = host.strain or host.strikes > 0
  for _, origin in pairs(host.origins) do
    one_by_one = one_by_one or origin.crawl_delay
  end
  return one_by_one and 1 or rules.concurrency
end

-- Pages that are still being read count too, or their links would come too late for the order.
local function is_busy(host)
  local most, tiers = concurrency_of(host), host.tiers
  return host.active >= most or tiers[1] + tiers[2] + tiers[3] + tiers[4] >= 2 * most
end

-- A page that is under way may bring links that go before a lower tier.
local function waits_for_better(host, rank)
  for tier = LINKED, math.min(math.floor(rank / TIER_STEP), DOUBTFUL) - 1 do
    if host.tiers[tier + 1] > 0 then
      return true
    end
  end
end

local function lane_of(host)
  for _, pin in ipairs(rules.pins) do
    if ('.' .. host.name):find(pin[1]) then
      return pin[2]
    end
  end
  return ''
end

-- Files the host under the set that fits it now. A busy or empty host is in none.
local function place_host(host)
  if host.set then
    redis.call('ZREM', prefix .. host.set, host.member)
    host.set, host.member = nil, nil
  end
  if host.gate or is_busy(host) then
    return
  end
  local head, rank = first_of('queue:' .. host.name)
  if not head or (rank >= TIER_STEP and waits_for_better(host, rank)) then
    return
  end
  local wake_at = math.max(host.rest_until, host.parked_until or 0)
  if rules.max_host_pages and host.paid >= rules.max_host_pages and rank > PAID_RANK then
    host.set, host.member, rank = 'capped', host.name, 0
  elseif wake_at > now and worth_fetching(rank) then
    host.set, host.member, rank = 'resting', host.name, wake_at
  else
    host.set, host.member = ready_set(lane_of(host)), head:sub(1, NUMBER_BYTES) .. host.name
  end
  redis.call('ZADD', prefix .. host.set, rank, host.member)
end

-- Hosts are also indexed by their worst URL, for shedding.
local function note_tail(host)
  local tail = redis.call('ZRANGE', queue_of(host.name), -1, -1, 'WITHSCORES')[2]
  if tail ~= host.tail then
    host.tail = tail
    if tail then
      redis.call('ZADD', prefix .. 'tails', tail, host.name)
    else
      redis.call('ZREM', prefix .. 'tails', host.name)
    end
  end
end

-- And by their waiting URLs, then their pages, for the status.
local function note_backlog(host)
  local backlog = redis.call('ZCARD', queue_of(host.name)) + host.paid / (host.paid + 1)
  redis.call('ZADD', prefix .. 'backlogs', backlog, host.name)
end

local function shed_surplus()
  local limit = math.ceil(rules.max_waiting / rules.partitions)
  if state.waiting + state.held <= limit then
    return
  end
  for _, host in pairs(hosts) do
    note_tail(host)
  end
  for _ = 1, math.min(state.waiting + state.held - limit, 25 * SLICE) do
    local key = redis.call('ZPOPMAX', prefix .. 'held')[1]
    if not key then
      local worst = redis.call('ZRANGE', prefix .. 'tails', -1, -1, 'WITHSCORES')
      if not worst[1] or tonumber(worst[2]) <= PAID_RANK then
        return
      end
      key = redis.call('ZPOPMAX', queue_of(worst[1]))[1]:sub(NUMBER_BYTES + 1)
      note_tail(load_host(worst[1]))
    end
    forget_record(find_record(key), 'frontier full')
  end
end

local function save_hosts()
  shed_surplus()
  for name, host in pairs(hosts) do
    place_host(host)
    note_tail(host)
    note_backlog(host)
    host.name = nil
    redis.call('HSET', prefix .. 'hosts', name, cmsgpack.pack(host))
  end
  hosts = {}
end

before_reply[#before_reply + 1] = save_hosts
