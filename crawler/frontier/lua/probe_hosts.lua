--! flags no-writes
-- Origins that have answered, of hosts drawn at random from those that a worker may ask.
-- Arguments: ProbeHostsScript in probe_hosts.py.

local hosts = require('frontier.hosts')
local lanes = require('frontier.lanes')
local partition = require('frontier.partition')

local args = cmsgpack.unpack(ARGV[1])

local found = {}
for _, name in ipairs(redis.call('HRANDFIELD', partition.prefix .. 'hosts', args.count)) do
  local host = hosts.load(name)
  local lane = lanes.of(host)
  if lane == lanes.ANYONE or lane == args.label then
    for origin_name, origin in pairs(host.origins) do
      if origin.known then
        found[#found + 1] = origin_name
      end
    end
  end
end
return cmsgpack.pack(found)
