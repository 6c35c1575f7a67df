-- Each host's queued URLs, in the order of their ranks and then of their discovery. No other module
-- knows how a queue is laid out.
--
-- A queue is a sorted set. A member costs Redis about 125 bytes, so a long queue keeps most URLs in
-- blocks (see blocks.lua), and two members stand for each block:
--
--   its front   has the rank of its best URL, and so comes before all of them
--   its back    has the rank of its worst URL, or a worse one if that URL has risen since
--
-- A URL that rises moves nothing, unless it passes its block's front. When a front is first in the
-- queue, the block's best URLs become members themselves. So the order is exact, and no step reads
-- more than one block.

local blocks = require('frontier.blocks')
local members = require('frontier.members')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')
local records = require('frontier.records')

local stem = partition.prefix .. 'queue:'
local call, rank_of = redis.call, ranks.of

-- A block saves bytes, but takes time to read. So a small frontier has none, unless its limit shows
-- that memory is short. Nor has a range of ranks with few members.
local WAITING_BEFORE_BLOCKS = math.min(20000, partition.rules.max_waiting / 100)
local MEMBERS_BEFORE_BLOCKS = 8
-- A block of so few URLs would save nothing.
local TOO_FEW = 2
-- Past this many members, the URLs ahead of one are counted in a sample.
local MOST_COUNTED = 1000

-- A front is its block's id, and a back has one more byte.
local ID_BYTES, BACK_MARK = members.NUMBER_BYTES, '\255'

local function is_front(member)
  return #member == ID_BYTES
end

local function is_back(member)
  return #member == ID_BYTES + 1
end

local function block_at(member)
  return blocks.load(member:sub(1, ID_BYTES))
end

-- Adding and removing

-- By host and range: its members, as far as this script has counted them.
local members_in = {}

local function deserves_blocks(host_name, range)
  local counts = members_in[host_name] or {}
  members_in[host_name] = counts
  counts[range] = (counts[range] or call('ZCOUNT', stem .. host_name, ranks.bounds_of(range))) + 1
  return counts[range] > MEMBERS_BEFORE_BLOCKS
end

-- For a URL that has just been found.
local function add_new(record, host_name)
  local queue, rank = stem .. host_name, rank_of(record)
  local range = partition.counters.waiting > WAITING_BEFORE_BLOCKS and partition.format >= 2
    and ranks.range_of(rank)
  local block = range and blocks.open_in(host_name, range)
  if block then
    -- A block's `best` and `worst` are what this script knows its front and its back to reach.
    if not block.best or rank < block.best then
      call('ZADD', queue, 'LT', rank, block.id)
      block.best = rank
    end
    if not block.worst or rank > block.worst then
      call('ZADD', queue, 'GT', rank, block.id .. BACK_MARK)
      block.worst = rank
    end
  elseif range and deserves_blocks(host_name, range) then
    block = blocks.create(host_name, range, record)
    call('ZADD', queue, rank, block.id, rank, block.id .. BACK_MARK)
    block.best, block.worst = rank, rank
  else
    call('ZADD', queue, rank, members.of_url(record))
    return
  end
  blocks.append(block, record)
end

-- Leaves only the records `kept` in a block, and puts its front and back where those are.
local function shrink(block, kept, leaving)
  local queue, back = stem .. block.host, block.id .. BACK_MARK
  blocks.divide(block, kept, leaving)
  if #kept == 0 then
    call('ZREM', queue, block.id, back)
    return
  end
  local best, worst = math.huge, -math.huge
  for _, record in ipairs(kept) do
    local rank = rank_of(record)
    best, worst = rank < best and rank or best, rank > worst and rank or worst
  end
  call('ZADD', queue, best, block.id, worst, back)
  block.best, block.worst = best, worst
end

local function take_out_of_block(record)
  local block, kept = blocks.load(record.block), {}
  for _, other in ipairs(blocks.records_in(block)) do
    if other ~= record then
      kept[#kept + 1] = other
    end
  end
  shrink(block, kept, { record })
end

-- For a URL that comes back, or that is queued and has a new rank.
local function put(record, host_name)
  if record.block then
    take_out_of_block(record)
  end
  call('ZADD', stem .. host_name, rank_of(record), members.of_url(record))
end

local function remove(record, host_name)
  if record.block then
    take_out_of_block(record)
  else
    call('ZREM', stem .. host_name, members.of_url(record))
  end
end

-- For queued records whose scores have risen. Returns whether one of them may now be the first.
local function move_up(host_name, risen)
  local queue, rank_by_member = stem .. host_name, {}
  for _, record in ipairs(risen) do
    local member, rank = record.block or members.of_url(record), rank_of(record)
    local known = rank_by_member[member]
    if not known or rank < known then
      rank_by_member[member] = rank
    end
  end
  local ranked, last, moved = {}, 0, 0
  for member, rank in pairs(rank_by_member) do
    ranked[last + 1], ranked[last + 2] = rank, member
    last = last + 2
  end
  for from = 1, last, 2 * partition.SLICE do
    local to = math.min(from + 2 * partition.SLICE - 1, last)
    moved = moved + call('ZADD', queue, 'XX', 'LT', 'CH', unpack(ranked, from, to))
  end
  return moved > 0 and rank_by_member[call('ZRANGE', queue, '0', '0')[1]] ~= nil
end

-- The two ends

-- Makes members of a block's best URLs. All that tie must go, or the front would stay before them.
local function release_best(block)
  local inside, best = blocks.records_in(block), math.huge
  local inside_ranks = {}
  for i, record in ipairs(inside) do
    inside_ranks[i] = rank_of(record)
    best = math.min(best, inside_ranks[i])
  end
  local kept, leaving = {}, {}
  for i, record in ipairs(inside) do
    table.insert(inside_ranks[i] == best and leaving or kept, record)
  end
  if #kept <= TOO_FEW then
    kept, leaving = {}, inside
  end
  shrink(block, kept, leaving)
  local ranked = {}
  for i, record in ipairs(leaving) do
    ranked[2 * i - 1], ranked[2 * i] = rank_of(record), members.of_url(record)
  end
  call('ZADD', stem .. block.host, unpack(ranked))
end

-- The member of the first URL, and its rank. With `low` and `high`, of those in that span, which
-- must not divide a range. It may write.
local function first(host_name, low, high)
  local queue = stem .. host_name
  while true do
    -- Places are given as text, because Redis is slow to format a number.
    local found = low and call('ZRANGEBYSCORE', queue, low, high, 'LIMIT', '0', '1', 'WITHSCORES')
      or call('ZRANGE', queue, '0', '0', 'WITHSCORES')
    local member = found[1]
    if not (member and is_front(member)) then
      return member, tonumber(found[2])
    end
    release_best(block_at(member))
  end
end

-- As text. No URL has a worse rank, but the worst may have a better one.
local function rank_at_back(host_name)
  return call('ZRANGE', stem .. host_name, '-1', '-1', 'WITHSCORES')[2]
end

-- The record of the worst URL, of all or of a range. Nil if it found only that a block's back was
-- out of date. It has then put that right, and may be asked again.
local function try_last(host_name, range)
  local low, high = '-inf', '+inf'
  if range then
    low, high = ranks.bounds_of(range)
  end
  local member, rank = unpack(
    call('ZREVRANGEBYSCORE', stem .. host_name, high, low, 'LIMIT', '0', '1', 'WITHSCORES')
  )
  if not is_back(member) then
    return records.find(members.name_in(member))
  end
  local block = block_at(member)
  local inside = blocks.records_in(block)
  for i = #inside, 1, -1 do
    if rank_of(inside[i]) == tonumber(rank) then
      return inside[i]
    end
  end
  shrink(block, inside, {})
  return nil
end

-- Reading

-- Of the whole queue, or of a range.
local function size(host_name, range)
  local queue, tally = stem .. host_name, blocks.tally_of(host_name)
  if range then
    return call('ZCOUNT', queue, ranks.bounds_of(range)) + (tally and tally.extra[range] or 0)
  end
  return call('ZCARD', queue) + (tally and tally.total_extra or 0)
end

-- Never in a job of format 1.
local function is_long(host_name)
  return blocks.tally_of(host_name) ~= nil
end

-- The records that a member stands for.
local function records_at(member)
  if is_front(member) then
    return blocks.records_in(block_at(member))
  end
  return is_back(member) and {} or { records.find(members.name_in(member)) }
end

-- A record at random, though not each with the same chance.
local function any(host_name)
  local member = call('ZRANDMEMBER', stem .. host_name)
  local found = records_at(is_back(member) and member:sub(1, ID_BYTES) or member)
  return found[math.random(#found)]
end

-- The first members of a span, each as { member, rank }. The first `most` URLs are among the
-- records at them, and each has at least one URL of that rank.
local function leading(host_name, most, low, high)
  local found = call(
    'ZRANGEBYSCORE', stem .. host_name, low, high, 'LIMIT', '0', 2 * most - 1, 'WITHSCORES'
  )
  local list = {}
  for i = 1, #found, 2 do
    if #list < most and not is_back(found[i]) then
      list[#list + 1] = { found[i], tonumber(found[i + 1]) }
    end
  end
  return list
end

-- About `wanted` records from `offset` on, in no order. And the next offset, unless that was all.
local function slice(host_name, offset, wanted)
  local found, list = call('ZRANGE', stem .. host_name, offset, offset + wanted - 1), {}
  for i, member in ipairs(found) do
    for _, record in ipairs(records_at(member)) do
      list[#list + 1] = record
    end
    if #list >= wanted or i == wanted then
      return list, offset + i
    end
  end
  return list, nil
end

local function count_before(record, others)
  local rank, before = rank_of(record), 0
  for _, other in ipairs(others) do
    local its_rank = rank_of(other)
    if its_rank < rank or (its_rank == rank and other.number < record.number) then
      before = before + 1
    end
  end
  return before
end

-- How many members go before the place that a record has, or would have outside its block.
local function members_before(record, queue)
  local rank = string.format('%.17g', rank_of(record))
  local low, high = call('ZCOUNT', queue, '-inf', '(' .. rank), call('ZCOUNT', queue, '-inf', rank)
  -- Those between have its rank, and may be millions.
  while low < high do
    local middle = math.floor((low + high) / 2)
    if members.number_in(call('ZRANGE', queue, middle, middle)[1]) < record.number then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

-- How many URLs go before a queued one, in the whole queue or in a range. Far back in a queue with
-- blocks, that is an estimate.
local function ahead_of(record, host_name, range)
  local queue = stem .. host_name
  local start = range and call('ZCOUNT', queue, '-inf', '(' .. ranks.bounds_of(range)) or 0
  local span = members_before(record, queue) - start
  if not is_long(host_name) then
    return span
  end
  local counted, ahead = math.min(span, MOST_COUNTED), 0
  for i = 0, counted - 1 do
    -- At random within its stretch, since fronts and backs may alternate.
    local from, to = math.floor(i * span / counted), math.floor((i + 1) * span / counted)
    local place = start + math.random(from, to - 1)
    local member = call('ZRANGE', queue, place, place)[1]
    ahead = ahead + (to - from) * count_before(record, records_at(member))
  end
  return ahead
end

return {
  add_new = add_new,
  put = put,
  remove = remove,
  move_up = move_up,
  first = first,
  rank_at_back = rank_at_back,
  try_last = try_last,
  size = size,
  is_long = is_long,
  records_at = records_at,
  any = any,
  leading = leading,
  slice = slice,
  ahead_of = ahead_of,
  save = blocks.save,
}
