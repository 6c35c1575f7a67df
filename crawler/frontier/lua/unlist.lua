-- Takes entries off the end of a list.
-- Arguments: UnlistScript in start_urls.py.

local args = cmsgpack.unpack(ARGV[1])

for _, entry in ipairs(args.entries) do
  redis.call('LREM', KEYS[1], -1, entry)
end
return cmsgpack.pack(nil)
