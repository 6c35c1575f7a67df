--! flags no-writes
-- The best waiting URLs, whether or not their hosts may be asked just now.
-- Arguments: TopScript in views.py.

local entries = require('frontier.entries')
local lanes = require('frontier.lanes')
local members = require('frontier.members')
local partition = require('frontier.partition')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])
local prefix = partition.prefix

local MOST_RESTING = 5000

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

local function add_queued(list, name, most)
  local queued = redis.call('ZRANGE', prefix .. 'queue:' .. name, '0', most - 1, 'WITHSCORES')
  for i = 1, #queued, 2 do
    local member, rank = queued[i], tonumber(queued[i + 1])
    local number = members.number_in(member)
    list[#list + 1] = { host = name, member = member, number = number, rank = rank }
  end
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
  add_queued(heads, name, 1)
end
keep_best(heads)

local best = {}
for position, head in ipairs(heads) do
  add_queued(best, head.host, args.count - position + 1)
end
keep_best(best)

local views = {}
for i, each in ipairs(best) do
  local record = records.find(members.name_in(each.member))
  local waiting_url = {
    rank = each.rank, url = entries.read(record).href, score = record.score, depth = record.depth,
  }
  views[i] = waiting_url
end
return replies.with_status(views)
