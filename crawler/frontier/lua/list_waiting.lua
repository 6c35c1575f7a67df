--! flags no-writes
-- A slice of the waiting URLs, in no order that matters.
-- Arguments: ListWaitingScript in views.py.

local entries = require('frontier.entries')
local host_queues = require('frontier.host_queues')
local members = require('frontier.members')
local partition = require('frontier.partition')
local records = require('frontier.records')

local args = cmsgpack.unpack(ARGV[1])
local prefix = partition.prefix

local UNQUEUED = { 'later', 'held' }

local lines = redis.call('ZCARD', prefix .. 'slot_alarms')

-- As host_queues.slice, for a sorted set whose members have one URL each.
local function slice_of_set(name, key_in, offset, wanted)
  local list = {}
  for i, member in ipairs(redis.call('ZRANGE', prefix .. name, offset, offset + wanted - 1)) do
    list[i] = records.find(key_in(member))
  end
  return list, #list == wanted and offset + wanted or nil
end

-- The places where URLs wait, from 0: the sets above, the lines for download slots, and the hosts'
-- queues, the longest first. Nil after the last.
local function slice_at(place, offset, wanted)
  if place < #UNQUEUED then
    return slice_of_set(UNQUEUED[place + 1], function(key) return key end, offset, wanted)
  end
  local rank = place - #UNQUEUED
  if rank < lines then
    local slot = redis.call('ZRANGE', prefix .. 'slot_alarms', rank, rank)[1]
    return slice_of_set('line:' .. slot, members.name_in, offset, wanted)
  end
  rank = rank - lines
  local host = redis.call('ZRANGE', prefix .. 'backlogs', rank, rank, 'REV', 'WITHSCORES')
  if host[1] and tonumber(host[2]) >= 1 then
    return host_queues.slice(host[1], offset, wanted)
  end
  return nil
end

local urls, place, offset = {}, args.place, args.offset
while #urls < args.count do
  local found, next_offset = slice_at(place, offset, args.count - #urls)
  if not found then
    return cmsgpack.pack({ urls, -1, 0 })
  end
  for _, record in ipairs(found) do
    local entry = entries.read(record)
    urls[#urls + 1] = { entry.host, entry.href }
  end
  place, offset = next_offset and place or place + 1, next_offset or 0
end
return cmsgpack.pack({ urls, place, offset })
