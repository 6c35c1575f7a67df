--! use partition buckets records forms
-- Keeps the words of a page that a form has found, for its next round. A form that had run out of
-- queries is due again.
-- args: form, page, words

local MOST_TEXTS = 200

if redis.call('HLEN', texts_key) < MOST_TEXTS then
  redis.call('HSET', texts_key, args.page, args.words)
  redis.call('ZADD', prefix .. 'forms', 'XX', 'LT', redis.call('HGET', form_key, 'spent') or 0, args.form)
end
return report(true)
