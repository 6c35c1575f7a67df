--! flags no-writes
-- The best waiting URLs, whether or not their hosts may be asked just now.
-- Arguments: TopScript in views.py.

local entries = require('frontier.entries')
local group_values = require('frontier.group_values')
local host_queues = require('frontier.host_queues')
local lanes = require('frontier.lanes')
local members = require('frontier.members')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')
local records = require('frontier.records')
local replies = require('frontier.replies')
local url_groups = require('frontier.url_groups')

local args = cmsgpack.unpack(ARGV[1])
local prefix = partition.prefix

local MOST_RESTING = 5000
local LAST_RANK = 1e300

-- A set of names: the best ready hosts, the resting ones, and those that are busy.
local function hosts_to_consider()
  local names = {}
  for _, lane in ipairs(partition.rules.lanes) do
    local ready = redis.call('ZRANGE', prefix .. lanes.ready_set(lane), 0, args.count - 1)
    for _, member in ipairs(ready) do
      names[members.name_in(member)] = true
    end
  end
  for _, name in ipairs(redis.call('ZRANGE', prefix .. 'resting', 0, MOST_RESTING)) do
    names[name] = true
  end
  for _, lease in ipairs(redis.call('HVALS', prefix .. 'leases')) do
    names[cmsgpack.unpack(lease).host] = true
  end
  return names
end

-- With a `value`, that of a URL in a group, which ranks by that value before its cash.
local function shown_rank(rank, value)
  return value and ranks.of_host(value * value, 0, ranks.cash_part(rank)) or rank
end

local function add_between(list, name, most, low, high, value)
  for _, found in ipairs(host_queues.leading(name, most, low, high)) do
    local member, rank = found[1], shown_rank(found[2], value)
    local number = members.number_in(member)
    list[#list + 1] = { host = name, member = member, number = number, rank = rank, value = value }
  end
end

local function add_queued(list, name, most)
  local groups = url_groups.load(name)
  if #groups == 0 then
    add_between(list, name, most, '-inf', '+inf')
    return
  end
  add_between(list, name, most, '-inf', (ranks.bounds_of(0)))
  for slot, group in ipairs(groups) do
    local low, high = ranks.bounds_of(slot)
    add_between(list, name, most, low, high, group_values.value_of(group))
  end
  add_between(list, name, most, ranks.bounds_of(ranks.SLOTS), '+inf')
end

local function goes_before(a, b)
  if a.rank ~= b.rank then
    return a.rank < b.rank
  end
  return a.number < b.number
end

local function keep_best(list)
  table.sort(list, goes_before)
  for i = #list, args.count + 1, -1 do
    list[i] = nil
  end
end

local heads = {}
for name in pairs(hosts_to_consider()) do
  local own = {}
  add_queued(own, name, 1)
  keep_best(own)
  heads[#heads + 1] = own[1]
end
keep_best(heads)

local leading = {}
for position, head in ipairs(heads) do
  add_queued(leading, head.host, args.count - position + 1)
end
keep_best(leading)

-- A member may stand for several URLs.
local best = {}
for _, each in ipairs(leading) do
  for _, record in ipairs(host_queues.records_at(each.member)) do
    local rank = shown_rank(ranks.of(record), each.value)
    best[#best + 1] = { record = record, number = record.number, rank = rank }
  end
end
keep_best(best)

local views = {}
for i, each in ipairs(best) do
  local record = each.record
  local waiting_url = {
    rank = each.rank, url = entries.read(record).href, score = record.score, depth = record.depth,
  }
  views[i] = waiting_url
end

-- Those that wait to be tried again come last, the soonest first.
local deferred = redis.call('ZRANGE', prefix .. 'later', 0, args.count - 1, 'WITHSCORES')
for i = 1, math.min(#deferred, 2 * (args.count - #views)), 2 do
  local record, retry_in = records.find(deferred[i]), math.max(deferred[i + 1] - partition.now, 0)
  local waiting_url = {
    rank = LAST_RANK * (1 + retry_in),
    url = entries.read(record).href,
    score = record.score,
    depth = record.depth,
    retry_in = retry_in,
  }
  views[#views + 1] = waiting_url
end
return replies.with_status(views)
