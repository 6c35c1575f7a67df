-- What an answer, or the lack of one, means for the next request to a host.

local SILENCES_UNTIL_DOWN = 3
-- A mistyped or long-gone server should not hold the end of a crawl for minutes.
local PATIENCE_WITH_STRANGERS = 6
local DEAD_SECONDS = 600
local ROBOTS_SECONDS = 24 * 3600
local MAX_BACK_OFF = 60
local MAX_STRAIN = 30
-- A host that waits for its site is woken when a slot is freed; this is the fallback.
local PARKED_SECONDS = 5

local function back_off(tries)
  return math.min(2 ^ (tries - 1), MAX_BACK_OFF)
end

-- Only http(s) URLs have an origin, with a robots.txt and a state of health.
local function origin_name(href)
  return href:match('^https?://[^/?#]*')
end

local function origin_of(host, name)
  if name and not host.origins[name] then
    host.origins[name] = { silences = 0, robots_until = 0, retry_at = 0, dead_until = 0 }
  end
  return name and host.origins[name]
end

local function rest(host, until_time)
  host.rest_until = math.max(host.rest_until, until_time)
end

-- The delay counts from when the server has seen a request, never from its claim.
local function mark_seen(host, seconds_ago)
  local delay = delay_of(host)
  if delay > 0 then
    rest(host, now - seconds_ago + delay * (1 + rules.jitter * math.random()))
  end
end

-- A host's groups are its site and then its address, whose other sites may be in any partition.
local function full_group(host)
  for place, group in ipairs(host.groups or {}) do
    local active = tonumber(redis.call('HGET', prefix .. 'groups', group)) or 0
    local cap = place == 1 and rules.site_concurrency or math.floor(rules.site_concurrency / rules.partitions)
    if active >= math.max(cap, rules.concurrency) then
      return group
    end
  end
end

local function park(host, group)
  host.parked_until = now + PARKED_SECONDS
  local _, rank = first_of('queue:' .. host.name)
  redis.call('ZADD', prefix .. 'parked:' .. group, rank, host.name)
end

local function take_slot(host)
  host.active = host.active + 1
  for _, group in ipairs(host.groups or {}) do
    redis.call('HINCRBY', prefix .. 'groups', group, 1)
  end
  return host.groups or {}
end

local function free_slot(host, groups)
  host.active = host.active - 1
  for _, group in ipairs(groups) do
    if redis.call('HINCRBY', prefix .. 'groups', group, -1) == 0 then
      redis.call('HDEL', prefix .. 'groups', group)
    end
    local next_in_line = redis.call('ZPOPMIN', prefix .. 'parked:' .. group)[1]
    if next_in_line then
      load_host(next_in_line).parked_until = nil
    end
  end
end

local function give_up(origin, reason, seconds)
  origin.dead_until, origin.reason = now + seconds, reason
  origin.silences, origin.retry_at, origin.down_since, origin.probes = 0, 0, nil, nil
  origin.robots_until = 0
end

local function too_long(what, seconds)
  return string.format('%s of %.0f s is above MAX_HOST_DELAY', what, seconds)
end

-- A host that takes much longer than usual, three times running, gets that long to recover.
local function note_latency(host, latency)
  host.usual = host.usual or latency
  host.slow = latency > 2 * host.usual + 0.25 and host.slow + 1 or 0
  host.strain = host.slow >= 3 and math.min(latency, MAX_STRAIN) or nil
  host.usual = host.usual + (latency - host.usual) * (latency < host.usual and 0.3 or 0.01)
end

local function note_throttle(host, origin, contact)
  if (contact.retry_after or 0) > rules.max_delay then
    return give_up(origin, too_long('Retry-After', contact.retry_after), contact.retry_after)
  end
  -- Requests that were under way together are refused together: that is one strike.
  if host.strikes == 0 or now >= host.struck_until then
    host.strikes = host.strikes + 1
    host.struck_since = host.struck_since or now
  end
  if host.strikes > 3 and now - host.struck_since > rules.patience then
    host.strikes, host.struck_since, host.struck_until = 0, nil, nil
    rest(host, now + (contact.retry_after or 0))
    return give_up(origin, 'host keeps answering HTTP ' .. contact.status, DEAD_SECONDS)
  end
  host.struck_until = now + math.max(contact.retry_after or back_off(host.strikes), 0.5)
  rest(host, host.struck_until)
end

local function note_contact(host, origin, contact, is_page)
  if not contact.status then
    origin.silences = origin.silences + 1
    if origin.silences >= SILENCES_UNTIL_DOWN and not origin.down_since then
      origin.down_since, origin.retry_at = now, now + 1
    end
    return
  end
  origin.silences, origin.known = 0, true
  if contact.status == 429 or contact.status == 503 then
    if is_page or contact.retry_after then
      note_throttle(host, origin, contact)
    end
  elseif is_page then
    if now >= (host.struck_until or 0) then
      host.strikes, host.struck_since, host.struck_until = 0, nil, nil
    end
    note_latency(host, contact.latency)
  end
end

-- robots.txt is also the probe that tells whether a silent origin is back.
local function note_robots(origin, name, robots)
  origin.robots_url, origin.robots_hops = robots.redirect, robots.redirect and (origin.robots_hops or 0) + 1
  if robots.redirect then
    return
  end
  if robots.failure then
    origin.down_since, origin.probes = origin.down_since or now, (origin.probes or 0) + 1
    local patience = origin.known and rules.patience or math.min(rules.patience, PATIENCE_WITH_STRANGERS)
    local deadline = origin.down_since + patience
    if robots.is_final or (now >= deadline and origin.probes >= 3) then
      give_up(origin, robots.failure, DEAD_SECONDS)
    elseif origin.dead_until <= now then
      origin.retry_at = math.max(math.min(now + back_off(origin.probes), deadline), now + 0.5)
    end
    return
  end
  origin.down_since, origin.probes, origin.retry_at = nil, nil, 0
  origin.robots_until, origin.crawl_delay = now + ROBOTS_SECONDS, nil
  redis.call('HSET', prefix .. 'robots', name, robots.text)
  if robots.crawl_delay > rules.max_delay then
    give_up(origin, too_long('Crawl-delay', robots.crawl_delay), ROBOTS_SECONDS)
  elseif robots.crawl_delay > 0 then
    origin.crawl_delay = robots.crawl_delay
  end
end
