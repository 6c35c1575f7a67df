--! use partition buckets records hosts revisits links forms
-- Notes a form, unless it is known or its host has too many. If it is known but has been found
-- on a shallower page, its queries move up. Returns whether the job has it.
-- args: form, host, description, search, depth, most

local depth = tonumber(redis.call('HGET', form_key, 'depth'))
if not depth then
  if (tonumber(redis.call('HGET', prefix .. 'form_hosts', args.host)) or 0) >= args.most then
    return reply(false)
  end
  redis.call('HINCRBY', prefix .. 'form_hosts', args.host, 1)
  redis.call('HSET', form_key, 'description', args.description, 'search', args.search,
    'depth', args.depth, 'round', 0, 'spent', 0, 'found', 0, 'kept', '')
  redis.call('ZADD', prefix .. 'forms', 0, args.form)
elseif args.depth < depth then
  redis.call('HSET', form_key, 'depth', args.depth)
  for _, key in ipairs(redis.call('HKEYS', waiting_key)) do
    lower_depth(find_record(key), args.depth + 1)
  end
  count('changes')
end
return reply(true)
