-- Where a URL waits: in its host's queue, for a time to come, or for a greater max_depth.

local UrlState = require('frontier.url_state')
local hosts = require('frontier.hosts')
local members = require('frontier.members')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')
local records = require('frontier.records')
local url_groups = require('frontier.url_groups')

local prefix, max_depth = partition.prefix, partition.rules.max_depth

-- Also gives a URL that is queued already its new rank.
local function enqueue(record, host_name)
  if record.state ~= UrlState.QUEUED then
    records.move(record, UrlState.QUEUED)
  end
  redis.call('ZADD', hosts.queue_of(host_name), ranks.of(record), members.of_url(record))
  url_groups.touch(host_name, record.group)
  hosts.load(host_name) -- So that it is filed again.
end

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
  remove = remove,
  defer = defer,
  hold = hold,
  is_too_deep = is_too_deep,
}
