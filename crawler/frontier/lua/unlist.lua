-- Takes entries off the end of a list, or out of a set or a sorted set.
-- Arguments: UnlistScript in start_urls.py.

local args = cmsgpack.unpack(ARGV[1])
local kind = redis.call('TYPE', KEYS[1]).ok

for _, entry in ipairs(args.entries) do
  if kind == 'list' then
    redis.call('LREM', KEYS[1], -1, entry)
  else
    redis.call(kind == 'set' and 'SREM' or 'ZREM', KEYS[1], entry)
  end
end
return cmsgpack.pack(nil)
