--! use partition buckets records forms
--! flags no-writes
-- What is needed to plan a form's next round; nothing while one is under way, or if none is due.
-- args: form, limit

local due_at = tonumber(redis.call('ZSCORE', prefix .. 'forms', args.form))
if not due_at or due_at >= args.limit or not is_round_over() then
  return report(false)
end
local fields = redis.call('HMGET', form_key, 'round', 'spent', 'depth', 'search')
local spent = tonumber(fields[2])
for _, key in ipairs(redis.call('HKEYS', waiting_key)) do
  local record = find_record(key)
  if record and record.place == SKIPPED and redis.call('HEXISTS', answers_key, key) == 0 then
    spent = spent - 1 -- It was never sent.
  end
end
return report({
  tonumber(fields[1]), spent, tonumber(fields[3]), fields[4],
  redis.call('HGETALL', answers_key), redis.call('HVALS', texts_key),
})
