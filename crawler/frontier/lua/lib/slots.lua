-- Requests under way. Each takes a slot of its host, and a slot and a turn of each of the host's
-- groups: its site and then its address. A host that must wait for a group is parked there.

local host_queues = require('frontier.host_queues')
local hosts = require('frontier.hosts')
local pace = require('frontier.pace')
local partition = require('frontier.partition')

local prefix, rules, now = partition.prefix, partition.rules, partition.now

-- Parked hosts are woken a few at a time, best first, so that a long line costs nothing: one when a
-- slot is freed, and some when their group's alarm rings.
local WOKEN_BY_ALARM = 4
local LONGEST_ALARM = 5
-- For when none of those that were woken takes the turn, or parks again.
local NEXT_ALARM = 0.1
-- A parked host counts as resting, and so needs a time.
local PARKED_SECONDS = 600
local NO_GROUPS = {}

local function is_full(host, group, is_address)
  local cap = rules.site_concurrency
  if is_address then
    -- An address's other sites may be in any partition.
    cap = math.floor(cap / rules.partitions)
  end
  local active = tonumber(redis.call('HGET', prefix .. 'groups', group)) or 0
  return active >= cap and active >= hosts.own_concurrency_of(host)
end

-- The group that the host must wait for, if any, and until when.
local function busy_group_of(host)
  for i, group in ipairs(host.groups or NO_GROUPS) do
    local free_at = is_full(host, group, i > 1) and math.huge or pace.turn_at(host, group)
    if free_at > now then
      return group, free_at
    end
  end
  return nil
end

local function park(host, group, free_at)
  host.parked_until, host.parked_in = now + PARKED_SECONDS, group
  local _, rank = host_queues.first(host.name)
  redis.call('ZADD', prefix .. 'parked:' .. group, rank, host.name)
  redis.call('ZADD', prefix .. 'alarms', math.min(free_at, now + LONGEST_ALARM), group)
end

-- Returns whether there was one.
local function wake_next(group)
  local name = redis.call('ZPOPMIN', prefix .. 'parked:' .. group)[1]
  if name then
    local host = hosts.load(name)
    host.parked_until, host.parked_in = nil, nil
  end
  return name ~= nil
end

local function ring_alarms()
  for _, group in ipairs(partition.due_in('alarms', now)) do
    local woken = 0
    while woken < WOKEN_BY_ALARM and wake_next(group) do
      woken = woken + 1
    end
    if woken == WOKEN_BY_ALARM then
      redis.call('ZADD', prefix .. 'alarms', now + NEXT_ALARM, group)
    else
      redis.call('ZREM', prefix .. 'alarms', group)
    end
  end
end

-- Returns the groups to give to `free`, since the host's may change meanwhile.
local function take(host)
  local groups = host.groups or NO_GROUPS
  host.active = host.active + 1
  for _, group in ipairs(groups) do
    redis.call('HINCRBY', prefix .. 'groups', group, '1')
    pace.take_turn(host, group)
  end
  return groups
end

local function free(host, groups)
  host.active = host.active - 1
  for _, group in ipairs(groups) do
    if redis.call('HINCRBY', prefix .. 'groups', group, '-1') == 0 then
      redis.call('HDEL', prefix .. 'groups', group)
    end
    wake_next(group)
  end
end

return {
  busy_group_of = busy_group_of,
  park = park,
  ring_alarms = ring_alarms,
  take = take,
  free = free,
}
