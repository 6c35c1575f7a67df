-- Where a URL waits: in its host's queue, for a time to come, or for a greater max_depth.

local UrlState = require('frontier.url_state')
local hosts = require('frontier.hosts')
local members = require('frontier.members')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')
local records = require('frontier.records')
local url_groups = require('frontier.url_groups')

local prefix, max_depth = partition.prefix, partition.rules.max_depth
local QUEUED = UrlState.QUEUED

-- By host and key: the queued records whose scores have risen.
local risen = {}

-- Also gives a URL that is queued already its new rank.
local function enqueue(record, host_name)
  if record.state ~= QUEUED then
    records.move(record, QUEUED)
  end
  redis.call('ZADD', hosts.queue_of(host_name), ranks.of(record), members.of_url(record))
  url_groups.touch(host_name, record.group)
  hosts.load(host_name) -- So that it is filed again.
end

-- For a queued URL. It moves when the hosts are next filed, once for all of its links.
local function raise(record, host_name)
  local own = risen[host_name]
  if own then
    own[record.key] = record
  else
    risen[host_name] = { [record.key] = record }
  end
end

local function move_up(host_name, queue, own)
  local ranked, last = {}, 0
  for _, record in pairs(own) do
    if record.state == QUEUED then
      ranked[last + 1], ranked[last + 2] = ranks.of(record), members.of_url(record)
      last = last + 2
      url_groups.touch(host_name, record.group)
    end
  end
  for first = 1, last, 2 * partition.SLICE do
    local slice_end = math.min(first + 2 * partition.SLICE - 1, last)
    redis.call('ZADD', queue, 'XX', unpack(ranked, first, slice_end))
  end
end

local function is_at(queue, place, own)
  local member = redis.call('ZRANGE', queue, place, place)[1]
  return member and own[members.name_in(member)]
end

-- Without groups, a host is filed by the two ends of its queue alone, and most links move neither.
hosts.before_filing(function()
  for host_name, own in pairs(risen) do
    local queue = hosts.queue_of(host_name)
    local is_due = hosts.is_loaded(host_name) or partition.rules.learns_groups
      or is_at(queue, '-1', own)
    move_up(host_name, queue, own)
    if is_due or is_at(queue, '0', own) then
      hosts.load(host_name) -- So that it is filed again.
    end
  end
  risen = {}
end)

local function remove(record, host_name)
  redis.call('ZREM', hosts.queue_of(host_name), members.of_url(record))
  url_groups.touch(host_name, record.group)
end

local function defer(record, until_time)
  records.move(record, UrlState.LATER)
  redis.call('ZADD', prefix .. 'later', until_time, record.key)
end

local function hold(record)
  records.move(record, UrlState.HELD)
  redis.call('ZADD', prefix .. 'held', record.depth, record.key)
end

local function is_too_deep(record)
  return max_depth and record.depth > max_depth and not record.is_budgeted
end

return {
  enqueue = enqueue,
  raise = raise,
  remove = remove,
  defer = defer,
  hold = hold,
  is_too_deep = is_too_deep,
}
