--! flags no-writes
-- What is needed to plan a form's next round; nil while one is under way, or if none is due.
-- Arguments: FormRoundScript in forms.py.

local UrlState = require('frontier.url_state')
local forms = require('state.forms')
local records = require('frontier.records')

local args = cmsgpack.unpack(ARGV[1])
local keys = forms.keys_of(args.form)

-- `awaited` is URLs' keys, end to end.
local function is_under_way(awaited)
  for at = 1, #awaited, records.KEY_BYTES do
    local record = records.find(awaited:sub(at, at + records.KEY_BYTES - 1))
    if record and record.state < UrlState.DONE then
      return true
    end
  end
  return false
end

-- A query that has ended without an answer, as one that robots.txt forbids, is not waited for.
local function is_round_over()
  for _, awaited in ipairs(redis.call('HVALS', keys.waiting)) do
    if is_under_way(awaited) then
      return false
    end
  end
  return true
end

local function count_unsent()
  local unsent = 0
  for _, query in ipairs(redis.call('HKEYS', keys.waiting)) do
    local record = records.find(query)
    local is_skipped = record and record.state == UrlState.SKIPPED
    if is_skipped and redis.call('HEXISTS', keys.answers, query) == 0 then
      unsent = unsent + 1
    end
  end
  return unsent
end

local due_above = tonumber(redis.call('ZSCORE', keys.due, args.form))
if not due_above or due_above >= args.limit or not is_round_over() then
  return cmsgpack.pack(nil)
end
local number, spent, depth, search = unpack(
  redis.call('HMGET', keys.form, 'round', 'spent', 'depth', 'search')
)
local ended_round = {
  number = tonumber(number),
  spent = tonumber(spent) - count_unsent(),
  depth = tonumber(depth),
  search = search,
  answers = redis.call('HGETALL', keys.answers),
  texts = redis.call('HVALS', keys.texts),
}
return cmsgpack.pack(ended_round)
