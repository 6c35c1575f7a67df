-- The link graph, and the depths that follow from it.

local UrlState = require('frontier.url_state')
local outbox = require('frontier.outbox')
local partition = require('frontier.partition')
local records = require('frontier.records')

local prefix = partition.prefix

-- See strategies/rows.py.
local ROW_HEADER_BYTES = 25

local function write_row(key, row)
  redis.call('HSET', prefix .. 'graph', key, row)
end

-- The keys that a fetched page links to, and the depth that those links add.
local function targets_of(key)
  local row = redis.call('HGET', prefix .. 'graph', key)
  if not row then
    return {}, 1
  end
  local step, link_count = struct.unpack('<BI4', row)
  local targets, key_bytes = {}, records.KEY_BYTES
  for i = 1, link_count do
    local last = ROW_HEADER_BYTES + i * key_bytes
    targets[i] = row:sub(last - key_bytes + 1, last)
  end
  return targets, step
end

-- Does nothing to an unknown URL, or to one that is no deeper.
local function lower_depth(record, depth)
  if not record or depth >= record.depth then
    return
  end
  record.depth = depth
  records.touch(record)
  if record.state == UrlState.HELD then
    redis.call('ZADD', prefix .. 'held', depth, record.key)
  elseif record.state >= UrlState.DONE and partition.rules.max_depth then
    redis.call('RPUSH', prefix .. 'lowered', record.key)
  end
end

-- Fetched pages that were found again by a shorter path pass their new depth on.
local function spread_depths()
  local work = 0
  while work < 10 * partition.SLICE do
    local key = redis.call('LPOP', prefix .. 'lowered')
    if not key then
      return
    end
    local targets, step = targets_of(key)
    local depth = records.find(key).depth + step
    for _, target in ipairs(targets) do
      local record = outbox.is_own(target) and records.find(target)
      if record then
        lower_depth(record, depth)
      else
        outbox.send_depth(target, depth)
      end
    end
    work = work + #targets + 1
    partition.count('changes')
  end
end

return {
  write_row = write_row,
  targets_of = targets_of,
  lower_depth = lower_depth,
  spread_depths = spread_depths,
}
