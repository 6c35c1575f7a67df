--! flags no-writes
-- A slice of the waiting URLs, in no order that matters.
-- Arguments: ListWaitingScript in views.py.

local entries = require('frontier.entries')
local members = require('frontier.members')
local partition = require('frontier.partition')
local records = require('frontier.records')

local args = cmsgpack.unpack(ARGV[1])
local prefix = partition.prefix

local UNQUEUED = { 'later', 'held' }

local lines = redis.call('ZCARD', prefix .. 'slot_alarms')

-- The sets in which URLs wait, from 0: those above, the lines for download slots, and the hosts'
-- queues, the longest first.
local function set_at(place)
  if place < #UNQUEUED then
    return UNQUEUED[place + 1]
  end
  local rank = place - #UNQUEUED
  if rank < lines then
    return 'line:' .. redis.call('ZRANGE', prefix .. 'slot_alarms', rank, rank)[1]
  end
  rank = rank - lines
  local host = redis.call('ZRANGE', prefix .. 'backlogs', rank, rank, 'REV', 'WITHSCORES')
  return host[1] and tonumber(host[2]) >= 1 and 'queue:' .. host[1]
end

local urls, place, offset = {}, args.place, args.offset
while #urls < args.count do
  local set = set_at(place)
  if not set then
    return cmsgpack.pack({ urls, -1, 0 })
  end
  local wanted = args.count - #urls
  local found = redis.call('ZRANGE', prefix .. set, offset, offset + wanted - 1)
  for _, member in ipairs(found) do
    local key = place < #UNQUEUED and member or members.name_in(member)
    local entry = entries.read(records.find(key))
    urls[#urls + 1] = { entry.host, entry.href }
  end
  if #found < wanted then
    place, offset = place + 1, 0
  else
    offset = offset + wanted
  end
end
return cmsgpack.pack({ urls, place, offset })
