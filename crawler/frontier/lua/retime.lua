-- Moves the end of a host's rest after its delay has been changed.
-- Arguments: RetimeScript in scripts.py.

local hosts = require('frontier.hosts')
local partition = require('frontier.partition')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

if redis.call('HEXISTS', partition.prefix .. 'hosts', args.host) == 1 then
  local host = hosts.load(args.host)
  if host.strikes == 0 then
    local delay_before = args.delay_before or hosts.own_delay_of(host)
    local rests_since = host.rest_until - hosts.delay_of(host, delay_before)
    host.rest_until = rests_since + hosts.delay_of(host)
  end
end
return replies.save_with_status()
