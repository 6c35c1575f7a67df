-- Writes a record unless another worker has changed it since it was read. Returns whether it is in.
-- Arguments: SwapScript in scripts.py.

local args = cmsgpack.unpack(ARGV[1])

local current = redis.call('GET', KEYS[1]) or ''
if current == args.expected then
  redis.call('SET', KEYS[1], args.record)
end
return cmsgpack.pack(current == args.expected or current == args.record)
