-- Forgets the outbox messages that have been delivered.
-- Arguments: ClearOutboxScript in outbox.py.

local envelopes = require('frontier.envelopes')
local partition = require('frontier.partition')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])
local outbox_key = partition.prefix .. 'outbox'

while true do
  local envelope = redis.call('LINDEX', outbox_key, '0')
  if not envelope or struct.unpack(envelopes.HEADER, envelope) > args.through then
    return replies.save_with_status()
  end
  redis.call('LPOP', outbox_key)
end
