--! flags allow-oom
-- Takes a worker's news of its requests, then decides which of its new ones may be sent. Returns a
-- Wait for each of the others, with its id.
-- Arguments: SharePaceScript in shared_pace.py.

local shared_groups = require('frontier.shared_groups')
local shared_hosts = require('frontier.shared_hosts')
local store = require('frontier.shared_store')

local args = cmsgpack.unpack(ARGV[1])

local function ask(host_use)
  if host_use.host and shared_hosts.is_under_way(host_use) then
    return nil -- An earlier try of this script let it go.
  end
  local seconds = host_use.host and shared_hosts.wait_in_line(host_use)
  if seconds then
    return { seconds = seconds }
  end
  local wait = shared_groups.take_turns(host_use)
  if host_use.host and not wait then
    shared_hosts.begin(host_use, args.lease_seconds)
  end
  return wait
end

for _, host_use in ipairs(args.news) do
  shared_hosts.note(host_use, args.lease_seconds)
end
for name, seconds in pairs(args.back_offs) do
  shared_hosts.back_off(name, seconds)
end
local waits = {}
for _, host_use in ipairs(args.wanted) do
  local wait = ask(host_use)
  if wait then
    waits[#waits + 1] = { host_use.id, wait }
  end
end
store.save()
return cmsgpack.pack(waits)
