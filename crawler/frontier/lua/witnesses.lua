--! use partition buckets records hosts
--! flags no-writes
-- Origins that have answered, of hosts drawn at random from those that a worker may ask.
-- args: count (of hosts), label

local found = {}
for _, name in ipairs(redis.call('HRANDFIELD', prefix .. 'hosts', args.count)) do
  local host = load_host(name)
  local lane = lane_of(host)
  for origin, health in pairs((lane == '' or lane == args.label) and host.origins or {}) do
    found[#found + 1] = health.known and origin or nil
  end
end
return report(found)
