-- A form's keys. It has one round of queries under way at a time: `waiting` holds, for each that
-- has no final answer yet, its key and those of its redirects.

local form_key = prefix .. 'form:' .. args.form
local waiting_key, answers_key = form_key .. ':waiting', form_key .. ':answers'
local texts_key = form_key .. ':texts'

local function is_under_way(keys)
  for at = 1, #keys, KEY_BYTES do
    local record = find_record(keys:sub(at, at + KEY_BYTES - 1))
    if record and record.place < DONE then
      return true
    end
  end
  return false
end

-- A query that has ended without an answer, as one that robots.txt forbids, is not waited for.
local function is_round_over()
  for _, keys in ipairs(redis.call('HVALS', waiting_key)) do
    if is_under_way(keys) then
      return false
    end
  end
  return true
end
