-- Marks a source of seeds as loading, which keeps the job from finishing, or as loaded.
-- KEYS: loaders, loaded. args: source, seconds, complete
-- Returns whether the source has been loaded whole, by any worker.

local args = cmsgpack.unpack(ARGV[1])
if args.complete then
  redis.call('SADD', KEYS[2], args.source)
  redis.call('ZREM', KEYS[1], args.source)
end
local loaded = redis.call('SISMEMBER', KEYS[2], args.source) == 1
if not loaded then
  redis.call('ZADD', KEYS[1], redis.call('TIME')[1] + 1 + args.seconds, args.source)
end
return cmsgpack.pack(loaded)
