-- Takes entries off the end of a list.
-- KEYS: list. args: entries

for _, entry in ipairs(cmsgpack.unpack(ARGV[1]).entries) do
  redis.call('LREM', KEYS[1], -1, entry)
end
return cmsgpack.pack(true)
