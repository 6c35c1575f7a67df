-- Takes in outbox messages, each sender's in order. Their serial numbers reveal repeats.
-- Arguments: DeliverScript in outbox.py.

local envelopes = require('frontier.envelopes')
local graph = require('frontier.graph')
local links = require('frontier.links')
local outbox = require('frontier.outbox')
local partition = require('frontier.partition')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])
local delivered_key = partition.prefix .. 'delivered'

local function take_in(message)
  for _, link in ipairs(message.urls) do
    local url, link_score, depth, extra = link[1], link[2], link[3], link[4]
    links.add(url, link_score, depth, extra)
  end
  for _, lowered in ipairs(message.depths) do
    local key, depth = lowered[1], lowered[2]
    graph.lower_depth(records.find(key), depth)
  end
end

for _, outbox_message in ipairs(args.messages) do
  local sender, envelope = unpack(outbox_message)
  local serial, _, body_at = struct.unpack(envelopes.HEADER, envelope)
  if serial > (tonumber(redis.call('HGET', delivered_key, sender)) or 0) then
    redis.call('HSET', delivered_key, sender, serial)
    partition.count('changes')
    take_in(outbox.read(envelope, body_at))
  end
end
return replies.save_with_status()
