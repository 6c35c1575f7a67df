-- Adds areas to the job's scope. Their numbers let a worker read only the new ones.
-- KEYS: scope. args: areas

for _, area in ipairs(cmsgpack.unpack(ARGV[1]).areas) do
  redis.call('ZADD', KEYS[1], 'NX', redis.call('ZCARD', KEYS[1]), area)
end
return cmsgpack.pack(true)
