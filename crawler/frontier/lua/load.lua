-- Marks a source of seeds as loading, which keeps the job from finishing, or as loaded.
-- Returns whether the source has been loaded whole, by any worker.
-- Arguments: LoadScript in roster.py.

local args = cmsgpack.unpack(ARGV[1])
local loaders_key, loaded_key = KEYS[1], KEYS[2]

if args.is_complete then
  redis.call('SADD', loaded_key, args.source)
  redis.call('ZREM', loaders_key, args.source)
end
local is_loaded = redis.call('SISMEMBER', loaded_key, args.source) == 1
if not is_loaded then
  redis.call('ZADD', loaders_key, redis.call('TIME')[1] + 1 + args.seconds, args.source)
end
return cmsgpack.pack(is_loaded)
