--! flags allow-oom
-- Takes a worker's news of its requests, then decides which of its new ones may be sent. Returns a
-- Wait for each of the others, with its id.
-- Arguments: SharePaceScript in shared_pace.py.

local shared_groups = require('frontier.shared_groups')
local shared_hosts = require('frontier.shared_hosts')
local store = require('frontier.shared_store')

local args = cmsgpack.unpack(ARGV[1])

-- A download slot has a record as a host has. A host's Crawl-delay is no concern of the slot's.
local function use_of_slot(host_use)
  return host_use.slot and setmetatable({ host = host_use.slot, crawl_delay = 0 }, {
    __index = host_use,
  })
end

local function ask(host_use)
  local of_host, of_slot = host_use.host and host_use, use_of_slot(host_use)
  if (of_host or of_slot) and shared_hosts.is_under_way(of_host or of_slot) then
    return nil -- An earlier try of this script let it go.
  end
  local seconds = of_host and shared_hosts.wait_in_line(of_host)
  if seconds then
    return { seconds = seconds }
  end
  seconds = of_slot and shared_hosts.wait_in_line(of_slot)
  if seconds then
    return { seconds = seconds, is_for_slot = true }
  end
  local wait = shared_groups.take_turns(host_use)
  if of_host and not wait then
    shared_hosts.begin(of_host, args.lease_seconds)
  end
  if of_slot and not wait then
    shared_hosts.begin(of_slot, args.lease_seconds)
  end
  return wait
end

for _, host_use in ipairs(args.news) do
  if host_use.host then
    shared_hosts.note(host_use, args.lease_seconds)
  end
  if host_use.slot then
    shared_hosts.note(use_of_slot(host_use), args.lease_seconds)
  end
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
