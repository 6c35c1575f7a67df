--! flags no-writes
-- The hosts with the most waiting URLs, then those with the most pages, and what each is doing.
-- Arguments: BacklogsScript in views.py.

local budget = require('frontier.budget')
local hosts = require('frontier.hosts')
local lanes = require('frontier.lanes')
local partition = require('frontier.partition')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])
local now = partition.now

local function reason_to_rest(host)
  if host.strikes > 0 then
    return 'asked us to slow down'
  elseif host.overload and host.overload.limit then
    return 'answering slowly'
  elseif hosts.crawl_delay_of(host) > hosts.usual_delay_of(host) then
    return 'Crawl-delay'
  end
  return 'delay'
end

-- In words; and until when, if that is known.
local function activity_of(host, waiting)
  for _, origin in pairs(host.origins) do
    if origin.dead_until > now then
      return 'given up: ' .. origin.reason
    elseif origin.down_since then
      return 'not answering', origin.retry_at
    end
  end
  if host.active > 0 then
    return 'fetching'
  elseif waiting == 0 then
    return 'nothing waiting'
  elseif host.set == 'capped' then
    return 'max_host_pages'
  elseif host.rest_until > now then
    return reason_to_rest(host), host.rest_until
  elseif (host.parked_until or 0) > now then
    return 'its site is busy'
  end
  local lane = lanes.of(host)
  return lane == lanes.ANYONE and 'ready' or 'ready for a worker labelled ' .. lane
end

local names = redis.call('ZRANGE', partition.prefix .. 'backlogs', 0, args.count - 1, 'REV')
local views = {}
for i, name in ipairs(names) do
  local host = hosts.load(name)
  local waiting = redis.call('ZCARD', hosts.queue_of(name))
  local activity, until_time = activity_of(host, waiting)
  local host_view = {
    host = name,
    waiting = waiting,
    requested = budget.used_by(host),
    delay = hosts.delay_of(host),
    activity = activity,
    rests_for = math.max((until_time or now) - now, 0),
  }
  views[i] = host_view
end
return replies.with_status(views)
