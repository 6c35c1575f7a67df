-- What an answer, or the lack of one, means for the next request to a host.

local hosts = require('frontier.hosts')
local overload = require('frontier.overload')
local partition = require('frontier.partition')

local rules, now = partition.rules, partition.now

local SILENCES_UNTIL_DOWN = 3
-- A mistyped or long-gone server should not hold the end of a crawl for minutes.
local PATIENCE_WITH_STRANGERS = 6
local DEAD_SECONDS = 600
local ROBOTS_SECONDS = 24 * 3600
local MAX_BACK_OFF = 60

local function back_off(tries)
  return math.min(2 ^ (tries - 1), MAX_BACK_OFF)
end

-- Only http(s) URLs have an origin, with a robots.txt and a state of health.
local function origin_name(href)
  return href:match('^https?://[^/?#]*')
end

local function origin_of(host, name)
  if not name then
    return nil
  end
  if not host.origins[name] then
    host.origins[name] = { silences = 0, robots_until = 0, retry_at = 0, dead_until = 0 }
  end
  return host.origins[name]
end

local function rest(host, until_time)
  host.rest_until = math.max(host.rest_until, until_time)
end

local function give_up(origin, reason, seconds)
  origin.dead_until = now + seconds
  origin.reason = reason
  -- When that time is over, it starts afresh.
  origin.silences, origin.retry_at, origin.robots_until = 0, 0, 0
  origin.down_since, origin.probes = nil, nil
  origin.is_failing = nil
end

-- For a fault that may pass, so that the job's next run tries again.
local function give_up_for_now(host, origin, reason)
  give_up(origin, reason, DEAD_SECONDS)
  origin.is_failing = true
  redis.call('SADD', partition.prefix .. 'given_up', host.name)
end

-- `only_failing` leaves an origin that has asked us to stay away.
local function reopen(host, only_failing)
  for _, origin in pairs(host.origins) do
    if origin.is_failing or not only_failing then
      origin.dead_until, origin.is_failing = 0, nil
    end
  end
end

local function too_long(what, seconds)
  return string.format('%s of %.0f s is above MAX_HOST_DELAY', what, seconds)
end

local function clear_strikes(host)
  host.strikes = 0
  host.struck_since, host.struck_until = nil, nil
end

local function note_latency(host, latency)
  overload.note_answer(host, latency, hosts.concurrency_of(host))
  local limit = host.overload and overload.limit_of(host)
  if limit and limit.pause then
    rest(host, now + limit.pause)
  end
end

-- The host has refused a request. It rests, or is given up after `patience` seconds of this.
local function strike(host, origin, reason, patience, retry_after)
  -- Requests that were under way together are refused together: that is one strike.
  if host.strikes == 0 or now >= host.struck_until then
    host.strikes = host.strikes + 1
    host.struck_since = host.struck_since or now
  end
  if host.strikes > 3 and now - host.struck_since > patience then
    clear_strikes(host)
    rest(host, now + (retry_after or 0))
    give_up_for_now(host, origin, reason)
  else
    host.struck_until = now + math.max(retry_after or back_off(host.strikes), 0.5)
    rest(host, host.struck_until)
  end
end

local function note_throttle(host, origin, fetch_status)
  local retry_after = fetch_status.retry_after
  if (retry_after or 0) > rules.max_delay then
    give_up(origin, too_long('Retry-After', retry_after), retry_after)
  else
    local reason = 'host keeps answering HTTP ' .. fetch_status.status
    strike(host, origin, reason, rules.patience, retry_after)
  end
end

local function note_fetch(host, origin, fetch_status, is_page)
  if not fetch_status.status then
    origin.silences = origin.silences + 1
    if origin.silences >= SILENCES_UNTIL_DOWN and not origin.down_since then
      origin.down_since = now
      origin.retry_at = now + 1
    end
    return
  end
  origin.silences = 0
  origin.known = true
  if fetch_status.status == 429 or fetch_status.status == 503 then
    if is_page or fetch_status.retry_after then
      note_throttle(host, origin, fetch_status)
    end
  elseif is_page and not origin.wall then
    if now >= (host.struck_until or 0) then
      clear_strikes(host)
    end
    note_latency(host, fetch_status.latency)
  end
end

local function note_robots_failure(host, origin, robots)
  origin.down_since = origin.down_since or now
  origin.probes = (origin.probes or 0) + 1
  local patience = rules.patience
  if not origin.known then
    patience = math.min(patience, PATIENCE_WITH_STRANGERS)
  end
  local deadline = origin.down_since + patience
  if robots.is_final then
    give_up(origin, robots.failure, DEAD_SECONDS)
  elseif now >= deadline and origin.probes >= 3 then
    give_up_for_now(host, origin, robots.failure)
  elseif origin.dead_until <= now then
    origin.retry_at = math.max(math.min(now + back_off(origin.probes), deadline), now + 0.5)
  end
end

-- robots.txt is also the probe that tells whether a silent origin is back.
local function note_robots(host, origin, name, robots)
  if robots.stale_version then
    if origin.robots_until == robots.stale_version then
      origin.robots_until = 0
    end
    return
  end
  if robots.redirect then
    origin.robots_url = robots.redirect
    origin.robots_hops = (origin.robots_hops or 0) + 1
    return
  end
  origin.robots_url, origin.robots_hops = nil, nil
  if robots.failure then
    note_robots_failure(host, origin, robots)
    return
  end
  origin.down_since, origin.probes = nil, nil
  origin.retry_at = 0
  origin.robots_until = now + ROBOTS_SECONDS
  origin.crawl_delay = nil
  redis.call('HSET', partition.prefix .. 'robots', name, robots.text)
  if robots.crawl_delay > rules.max_delay then
    give_up(origin, too_long('Crawl-delay', robots.crawl_delay), ROBOTS_SECONDS)
  elseif robots.crawl_delay > 0 then
    origin.crawl_delay = robots.crawl_delay
  end
end

return {
  back_off = back_off,
  origin_name = origin_name,
  origin_of = origin_of,
  note_fetch = note_fetch,
  note_robots = note_robots,
  strike = strike,
  reopen = reopen,
}
