-- Keeps the answer to a query of the current round; any other is ignored. With `moved_to` the
-- answer stands only until that URL brings a better one.
-- Arguments: FormAnswerScript in forms.py.

local forms = require('state.forms')
local partition = require('frontier.partition')

local args = cmsgpack.unpack(ARGV[1])
local keys = forms.keys_of(args.form)

local awaited = redis.call('HGET', keys.waiting, args.query)
if awaited then
  redis.call('HSET', keys.answers, args.query, args.answer)
  if not args.moved_to then
    redis.call('HDEL', keys.waiting, args.query)
  elseif not awaited:find(args.moved_to, 1, true) then
    redis.call('HSET', keys.waiting, args.query, awaited .. args.moved_to)
  end
end
for _, page in ipairs(args.found) do
  if redis.call('HSETNX', partition.prefix .. 'form_finds', page, args.form) == 1 then
    redis.call('HINCRBY', keys.form, 'found', 1)
  end
end
return cmsgpack.pack(nil)
