--! use partition buckets records forms
-- Keeps the answer to a query of the current round; any other is ignored. With `moved_to` the
-- answer stands only until that URL brings a better one.
-- args: form, query, answer, moved_to, found

local keys = redis.call('HGET', waiting_key, args.query)
if keys then
  redis.call('HSET', answers_key, args.query, args.answer)
  if not args.moved_to then
    redis.call('HDEL', waiting_key, args.query)
  elseif not keys:find(args.moved_to, 1, true) then
    redis.call('HSET', waiting_key, args.query, keys .. args.moved_to)
  end
end
for _, key in ipairs(args.found) do
  if redis.call('HSETNX', prefix .. 'form_finds', key, args.form) == 1 then
    redis.call('HINCRBY', form_key, 'found', 1)
  end
end
return report(true)
