-- Requests under way. Each takes a slot of its host, and one of each of the host's groups: its site
-- and then its address.

local hosts = require('frontier.hosts')
local partition = require('frontier.partition')

local prefix, rules = partition.prefix, partition.rules

-- A host that waits for its group is woken when a slot is freed; this is the fallback.
local PARKED_SECONDS = 5
local NO_GROUPS = {}

local function full_group_of(host)
  for i, group in ipairs(host.groups or NO_GROUPS) do
    local cap = rules.site_concurrency
    if i > 1 then
      -- An address's other sites may be in any partition.
      cap = math.floor(cap / rules.partitions)
    end
    local active = tonumber(redis.call('HGET', prefix .. 'groups', group)) or 0
    if active >= math.max(cap, rules.concurrency) then
      return group
    end
  end
  return nil
end

local function park(host, group)
  host.parked_until = partition.now + PARKED_SECONDS
  local _, rank = partition.first_of('queue:' .. host.name)
  redis.call('ZADD', prefix .. 'parked:' .. group, rank, host.name)
end

-- Returns the groups to give to `free`, since the host's may change meanwhile.
local function take(host)
  local groups = host.groups or NO_GROUPS
  host.active = host.active + 1
  for _, group in ipairs(groups) do
    redis.call('HINCRBY', prefix .. 'groups', group, '1')
  end
  return groups
end

local function free(host, groups)
  host.active = host.active - 1
  for _, group in ipairs(groups) do
    if redis.call('HINCRBY', prefix .. 'groups', group, '-1') == 0 then
      redis.call('HDEL', prefix .. 'groups', group)
    end
    local next_in_line = redis.call('ZPOPMIN', prefix .. 'parked:' .. group)[1]
    if next_in_line then
      hosts.load(next_in_line).parked_until = nil
    end
  end
end

return { full_group_of = full_group_of, park = park, take = take, free = free }
