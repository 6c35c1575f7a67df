--! use partition
-- Forgets the letters that have been delivered.
-- args: through

while true do
  local envelope = redis.call('LINDEX', prefix .. 'outbox', 0)
  if not envelope or struct.unpack('>I6', envelope) > args.through then
    return reply()
  end
  redis.call('LPOP', prefix .. 'outbox')
end
