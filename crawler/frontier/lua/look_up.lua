--! flags no-writes
-- What is known of some URLs: false for one that is not.
-- Arguments: LookUpScript in views.py.

local UrlState = require('frontier.url_state')
local entries = require('frontier.entries')
local group_values = require('frontier.group_values')
local host_queues = require('frontier.host_queues')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')
local records = require('frontier.records')
local url_groups = require('frontier.url_groups')

local args = cmsgpack.unpack(ARGV[1])
local prefix = partition.prefix

local function waiting_above(host_name, value)
  local waiting = 0
  for _, group in ipairs(url_groups.load(host_name)) do
    waiting = waiting + (group_values.value_of(group) > value and group.waiting or 0)
  end
  return waiting
end

local function add_group(url_view, record, host_name)
  local group = url_groups.find(host_name, record.group)
  if not group then
    return
  end
  local value = group_values.value_of(group)
  local group_view = {
    shape = group.shape,
    place = group.place,
    requests = group.requests,
    new_content = group.finds,
    waiting = group.waiting,
    value = value,
    better_waiting = waiting_above(host_name, value),
  }
  url_view.group = group_view
end

local function view_of(record)
  local entry = entries.read(record)
  local url_view = {
    state = record.state,
    href = entry.href,
    score = record.score,
    depth = record.depth,
    tries = record.tries,
    reason = redis.call('HGET', prefix .. 'failed', record.key)
      or redis.call('HGET', prefix .. 'blocked', record.key)
      or nil,
  }
  if args.counts_ahead and record.state == UrlState.QUEUED then
    local slot = ranks.is_grouped(ranks.of(record)) and record.group % ranks.SLOTS or nil
    url_view.ahead = host_queues.ahead_of(record, entry.host, slot)
  end
  if partition.rules.merge == 'cash' then
    url_view.score = record.score + record.history
  end
  add_group(url_view, record, entry.host ~= '' and entry.host or args.host)
  return url_view
end

local views = {}
for i, key in ipairs(args.keys) do
  local record = records.find(key)
  views[i] = record and view_of(record) or false
end
return cmsgpack.pack(views)
