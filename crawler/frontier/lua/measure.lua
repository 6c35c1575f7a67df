--! flags allow-oom
-- Returns the bytes that its keys take.
-- Arguments: MeasureScript in jobs.py.

local bytes = 0
for _, key in ipairs(KEYS) do
  bytes = bytes + (redis.call('MEMORY', 'USAGE', key, 'SAMPLES', '64') or 0)
end
return cmsgpack.pack(bytes)
