-- Returns the number of a location of the job's files, which gets the next if it is new.
-- Arguments: LocateScript in ledger.py.

local args = cmsgpack.unpack(ARGV[1])
local locations_key = KEYS[1]

local is_first = redis.call('EXISTS', locations_key) == 0
for i, name in ipairs(args.names) do
  if is_first or i == #args.names then
    redis.call('HSETNX', locations_key, name, redis.call('HLEN', locations_key))
  end
end
return cmsgpack.pack(tonumber(redis.call('HGET', locations_key, args.names[#args.names])))
