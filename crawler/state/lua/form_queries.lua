-- Ends a form's round, and adds the queries of the next in the same step. Only the first call
-- for a round does anything. Returns how many URLs the form now waits for, or else nil.
-- Arguments: FormQueriesScript in forms.py.

local UrlState = require('frontier.url_state')
local forms = require('state.forms')
local links = require('frontier.links')
local partition = require('frontier.partition')
local records = require('frontier.records')

local args = cmsgpack.unpack(ARGV[1])
local keys = forms.keys_of(args.form)

local round, depth = unpack(redis.call('HMGET', keys.form, 'round', 'depth'))
if tonumber(round) ~= args.round then
  return cmsgpack.pack(nil)
end
redis.call('DEL', keys.waiting, keys.answers, keys.texts)

local added = 0
for i, url in ipairs(args.urls) do
  local key = url[1]
  local record = records.find(key)
  local is_open = not record or record.state < UrlState.DONE
  if is_open and redis.call('HSETNX', partition.prefix .. 'form_queries', key, args.form) == 1 then
    links.add(url, args.link_scores[i], depth + 1)
    redis.call('HSET', keys.waiting, key, key)
    added = added + 1
  end
end
redis.call(
  'HSET', keys.form,
  'round', args.round + 1, 'spent', args.spent + added, 'search', args.search, 'kept', args.kept
)

-- The form is due when the limit on queries is above this.
local due_above
if args.is_done then
  due_above = '+inf'
elseif added > 0 then
  due_above = 0
else
  due_above = args.spent
end
redis.call('ZADD', keys.due, due_above, args.form)
partition.save()
return cmsgpack.pack(added)
