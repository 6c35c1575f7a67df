-- Extends the leases that a living worker still holds. It leaves out lib/leases.lua, which would
-- bring hosts and records along with every heartbeat.
-- Arguments: RenewScript in scripts.py.

local job_clock = require('frontier.job_clock')
local partition = require('frontier.partition')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])
local prefix = partition.prefix

job_clock.wind()
for _, held in ipairs(args.leases) do
  local key, token = held[1], held[2]
  local packed = redis.call('HGET', prefix .. 'leases', key)
  if packed and cmsgpack.unpack(packed).token == token then
    redis.call('ZADD', prefix .. 'expiries', partition.now + args.lease_seconds, key)
  end
end
return replies.save_with_status()
