-- Adds prefixes to the job's scope. Their numbers let a worker read only the new ones.
-- Arguments: WidenScript in scripts.py.

local args = cmsgpack.unpack(ARGV[1])
local scope_key = KEYS[1]

for _, scope_prefix in ipairs(args.prefixes) do
  redis.call('ZADD', scope_key, 'NX', redis.call('ZCARD', scope_key), scope_prefix)
end
return cmsgpack.pack(nil)
