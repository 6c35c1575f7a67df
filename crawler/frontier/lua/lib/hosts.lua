-- Each host's queue of URLs, and its place among the ready, the resting and the capped hosts.

-- One step of a request's `priority` outweighs any score.
local PRIORITY_STEP = 2 ^ 20
local NUMBER_BYTES = 5

local hosts = {}

local function load_host(name)
  local host = hosts[name]
  if not host then
    local packed = redis.call('HGET', prefix .. 'hosts', name)
    host = packed and cmsgpack.unpack(packed)
      or { active = 0, paid = 0, rest_until = 0, strikes = 0, slow = 0, origins = {} }
    host.name = name
    hosts[name] = host
  end
  return host
end

local function queue_of(name)
  return prefix .. 'queue:' .. name
end

-- Redis breaks ties by bytes, so the discovery number comes first.
local function member_of(record)
  return struct.pack('>I' .. NUMBER_BYTES, record.number) .. record.key
end

local function enqueue(record, host_name)
  local rank = record.paid and PAID_RANK or -(record.score + record.priority * PRIORITY_STEP)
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

local function delay_of(host)
  local delay = math.max(rules.delay, host.strain or 0)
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

-- Files the host under the set that fits it now. A busy or empty host is in none.
local function place_host(host)
  if host.set then
    redis.call('ZREM', prefix .. host.set, host.member)
    host.set, host.member = nil, nil
  end
  if host.gate or host.active >= concurrency_of(host) then
    return
  end
  local head, rank = first_of('queue:' .. host.name)
  if not head then
    return
  end
  local wake_at = math.max(host.rest_until, host.parked_until or 0)
  if rules.max_host_pages and host.paid >= rules.max_host_pages and rank > PAID_RANK then
    host.set, host.member, rank = 'capped', host.name, 0
  elseif wake_at > now and worth_fetching(rank) then
    host.set, host.member, rank = 'resting', host.name, wake_at
  else
    host.set, host.member = 'ready', head:sub(1, NUMBER_BYTES) .. host.name
  end
  redis.call('ZADD', prefix .. host.set, rank, host.member)
end

local function save_hosts()
  for name, host in pairs(hosts) do
    place_host(host)
    host.name = nil
    redis.call('HSET', prefix .. 'hosts', name, cmsgpack.pack(host))
  end
  hosts = {}
end

before_reply[#before_reply + 1] = save_hosts
