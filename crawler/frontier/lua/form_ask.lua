--! use partition buckets records hosts revisits links forms
-- Ends a form's round, and adds the queries of the next in the same step. Only the first call
-- for a round does anything. Returns how many URLs the form now waits for, or false.
-- args: form, round, spent, search, kept, urls, offers, is_done

local fields = redis.call('HMGET', form_key, 'round', 'depth')
if tonumber(fields[1]) ~= args.round then
  return reply(false)
end
redis.call('DEL', waiting_key, answers_key, texts_key)

local asked = 0
for i, url in ipairs(args.urls) do
  local record = find_record(url[1])
  local is_open = not record or record.place < DONE
  if is_open and redis.call('HSETNX', prefix .. 'form_queries', url[1], args.form) == 1 then
    add_url(url, args.offers[i], fields[2] + 1)
    redis.call('HSET', waiting_key, url[1], url[1])
    asked = asked + 1
  end
end
redis.call('HSET', form_key, 'round', args.round + 1, 'spent', args.spent + asked,
  'search', args.search, 'kept', args.kept)
-- It is due when the limit on queries is above this.
redis.call('ZADD', prefix .. 'forms', args.is_done and '+inf' or asked > 0 and 0 or args.spent, args.form)
return reply(asked)
