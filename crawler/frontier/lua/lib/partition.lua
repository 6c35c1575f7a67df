-- The partition that KEYS[1] names: the prefix of its keys, its rules and counters, and the time.
-- Modules keep their changes in memory, and `save` writes them all.

local prefix = KEYS[1]:sub(1, -#'state' - 1)

local fields = redis.call('HGETALL', KEYS[1])
if #fields == 0 then
  error(redis.error_reply('NOJOB the partition is gone'))
end

-- A command may open a job that no worker has migrated. What it writes must then be of format 1.
local format, rules
local as_loaded = setmetatable({}, { __index = function() return 0 end })
for i = 1, #fields, 2 do
  if fields[i] == 'rules' then
    local stored = fields[i + 1] -- See stored_rules_of in rules.py.
    format = tonumber(stored:match('^format (%d+)')) or 1
    rules = cjson.decode(stored:sub((stored:find('{', 1, true))))
  else
    as_loaded[fields[i]] = tonumber(fields[i + 1])
  end
end

-- Every number in the `state` hash, under its stored name. One that was never written is 0.
local counters = setmetatable({}, { __index = as_loaded })

local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

-- The most that a script takes from any one backlog, so that none runs for long.
local SLICE = 200

local function count(counter, amount)
  counters[counter] = counters[counter] + (amount or 1)
end

-- The first member of a sorted set, and its score.
local function first_of(name)
  -- As text, because Redis is slow to format a number, and every script comes this way often.
  local head = redis.call('ZRANGE', prefix .. name, '0', '0', 'WITHSCORES')
  return head[1], tonumber(head[2])
end

-- A slice of the members of a sorted set whose scores are at most `limit`.
local function due_in(name, limit)
  return redis.call('ZRANGE', prefix .. name, '-inf', limit, 'BYSCORE', 'LIMIT', '0', SLICE)
end

local savers = {}

-- Savers run in the order of loading, so a module's runs after those of the modules it requires.
local function on_save(saver)
  savers[#savers + 1] = saver
end

local function save()
  for _, saver in ipairs(savers) do
    saver()
  end
  local changed = {}
  for name, value in pairs(counters) do
    if value ~= rawget(as_loaded, name) then
      changed[#changed + 1] = name
      changed[#changed + 1] = value
    end
  end
  if #changed > 0 then
    redis.call('HSET', KEYS[1], unpack(changed))
  end
end

return {
  SLICE = SLICE,
  prefix = prefix,
  format = format,
  rules = rules,
  counters = counters,
  now = now,
  count = count,
  first_of = first_of,
  due_in = due_in,
  on_save = on_save,
  save = save,
}
