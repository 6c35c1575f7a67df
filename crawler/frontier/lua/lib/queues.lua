-- Where a URL waits: in its host's queue, for a time to come, or for a greater max_depth.

local UrlState = require('frontier.url_state')
local host_queues = require('frontier.host_queues')
local hosts = require('frontier.hosts')
local partition = require('frontier.partition')
local records = require('frontier.records')
local url_groups = require('frontier.url_groups')

local prefix, max_depth = partition.prefix, partition.rules.max_depth
local QUEUED, learns_groups = UrlState.QUEUED, partition.rules.learns_groups

-- By host and key: the queued records whose scores have risen.
local risen = {}

-- Also gives a URL that is queued already its new rank.
local function enqueue(record, host_name)
  local place = record.state and host_queues.put or host_queues.add_new
  if record.state ~= QUEUED then
    records.move(record, QUEUED)
  end
  place(record, host_name)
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

-- Without groups, a host is filed by its first URL alone, and most links leave that where it is.
hosts.before_filing(function()
  for host_name, own in pairs(risen) do
    local queued = {}
    for _, record in pairs(own) do
      if record.state == QUEUED then
        queued[#queued + 1] = record
        if learns_groups then
          url_groups.touch(host_name, record.group)
        end
      end
    end
    if host_queues.move_up(host_name, queued) or learns_groups then
      hosts.load(host_name) -- So that it is filed again.
    end
  end
  risen = {}
end)

local function remove(record, host_name)
  host_queues.remove(record, host_name)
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
