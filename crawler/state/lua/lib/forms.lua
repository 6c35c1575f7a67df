-- The keys of a search form, which has one round of queries under way at a time.

local partition = require('frontier.partition')

local function keys_of(form_id)
  local form = partition.prefix .. 'form:' .. form_id
  return {
    form = form,
    -- For each query that has no final answer yet: its key, and those of its redirects.
    waiting = form .. ':waiting',
    answers = form .. ':answers',
    texts = form .. ':texts',
    -- All forms, each by the limit on queries above which it has more to ask.
    due = partition.prefix .. 'forms',
  }
end

return { keys_of = keys_of }
