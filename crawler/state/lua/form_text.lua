-- Keeps the words of a page that a form has found, for its next round. A form that had run out of
-- queries is due again.
-- Arguments: FormTextScript in forms.py.

local forms = require('state.forms')

local args = cmsgpack.unpack(ARGV[1])
local keys = forms.keys_of(args.form)

local MOST_TEXTS = 200

if redis.call('HLEN', keys.texts) < MOST_TEXTS then
  redis.call('HSET', keys.texts, args.page, args.words)
  local spent = redis.call('HGET', keys.form, 'spent') or 0
  redis.call('ZADD', keys.due, 'XX', 'LT', spent, args.form)
end
return cmsgpack.pack(nil)
