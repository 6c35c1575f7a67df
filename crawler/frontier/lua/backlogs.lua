--! use partition buckets records hosts
--! flags no-writes
-- The hosts with the most waiting URLs, then those with the most pages, and what each is doing.
-- args: count

local function activity_of(host, waiting)
  local rests_until, reason = host.rest_until, 'delay'
  for _, origin in pairs(host.origins) do
    if origin.dead_until > now then
      return 'given up: ' .. origin.reason
    elseif origin.down_since then
      return 'not answering', origin.retry_at
    elseif (origin.crawl_delay or 0) > rules.delay then
      reason = 'Crawl-delay'
    end
  end
  if host.active > 0 then
    return 'fetching'
  elseif waiting == 0 then
    return 'nothing waiting'
  elseif host.set == 'capped' then
    return 'max_host_pages'
  elseif rests_until > now then
    return host.strikes > 0 and 'asked us to slow down' or host.strain and 'answering slowly' or reason, rests_until
  end
  local lane = lane_of(host)
  return (host.parked_until or 0) > now and 'its site is busy'
    or lane == '' and 'ready' or 'ready for a worker labelled ' .. lane
end

local found = {}
for i, name in ipairs(redis.call('ZRANGE', prefix .. 'backlogs', 0, args.count - 1, 'REV')) do
  local host, waiting = load_host(name), redis.call('ZCARD', queue_of(name))
  local activity, until_time = activity_of(host, waiting)
  found[i] = {
    host = name, waiting = waiting, requested = host.paid, delay = delay_of(host),
    activity = activity, rests_for = math.max((until_time or now) - now, 0),
  }
end
return report(found)
