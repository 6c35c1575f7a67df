--! flags no-writes
-- The hosts with the most waiting URLs, then those with the most pages, and what each is doing.
-- Arguments: BacklogsScript in views.py.

local autothrottle = require('frontier.autothrottle')
local budget = require('frontier.budget')
local entries = require('frontier.entries')
local host_queues = require('frontier.host_queues')
local hosts = require('frontier.hosts')
local lanes = require('frontier.lanes')
local members = require('frontier.members')
local partition = require('frontier.partition')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])
local now = partition.now

local SAMPLE, MOST_LINES = 500, 20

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
local function activity_of(host, queued, deferred)
  for _, origin in pairs(host.origins) do
    if origin.dead_until > now then
      return 'given up: ' .. origin.reason
    elseif origin.down_since then
      return 'not answering', origin.retry_at
    end
  end
  if host.active > 0 then
    return 'fetching'
  elseif queued == 0 and deferred > 0 and host.has_slots then
    return 'its download slots'
  elseif queued == 0 then
    return deferred > 0 and 'to be tried again' or 'nothing waiting'
  elseif host.set == 'capped' then
    return 'max_host_pages'
  elseif host.rest_until > now then
    return reason_to_rest(host), host.rest_until
  elseif autothrottle and autothrottle.free_at(host) > now then
    return 'AutoThrottle', autothrottle.free_at(host)
  elseif (host.parked_until or 0) > now then
    return 'its site is busy'
  end
  local lane = lanes.of(host)
  return lane == lanes.ANYONE and 'ready' or 'ready for a worker labelled ' .. lane
end

-- By host, the URLs that are in no queue since they wait to be tried again, or for a download slot.
-- Past SAMPLE of them, the counts are estimates.
local function count_deferred()
  local prefix, counts = partition.prefix, {}
  local function add(set, sample_size, key_in)
    local sample, total = redis.call('ZRANDMEMBER', set, sample_size), redis.call('ZCARD', set)
    for _, member in ipairs(sample) do
      local name = entries.read(records.find(key_in(member))).host
      counts[name] = (counts[name] or 0) + total / #sample
    end
  end
  add(prefix .. 'later', SAMPLE, tostring)
  local slots = redis.call('ZRANGE', prefix .. 'slot_alarms', 0, MOST_LINES - 1)
  for _, slot in ipairs(slots) do
    add(prefix .. 'line:' .. slot, math.floor(SAMPLE / #slots), members.name_in)
  end
  return counts
end

local deferred_of = count_deferred()
local longest = redis.call('ZRANGE', partition.prefix .. 'backlogs', 0, args.count - 1, 'REV')
for _, name in ipairs(longest) do
  deferred_of[name] = deferred_of[name] or 0
end

local views = {}
for name, deferred in pairs(deferred_of) do
  local host = hosts.load(name)
  local queued = host_queues.size(name)
  local activity, until_time = activity_of(host, queued, deferred)
  local throttle = autothrottle and not host.has_slots and host.throttle
  local host_view = {
    host = name,
    waiting = queued + math.floor(deferred + 0.5),
    requested = budget.used_by(host),
    delay = math.max(hosts.delay_of(host), throttle and throttle.delay or 0),
    activity = activity,
    rests_for = math.max((until_time or now) - now, 0),
  }
  views[#views + 1] = host_view
end
return replies.with_status(views)
