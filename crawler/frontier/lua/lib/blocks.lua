-- A block holds the keys of a few queued URLs, which were found one after another on one host and
-- lie in one range of ranks. It keeps no ranks: those are worked out from the URLs' records.
-- Only host_queues.lua uses this module.
--
--   id            the packed discovery number of its first URL; the `block` of its URLs' records
--   host, range
--   keys          joined into one string
--
-- A host that has blocks has a `tally` of them:
--
--   open          by range, the id of the block that takes new URLs
--   extra         by range, the blocks' URLs less the members that stand for them in the sorted set
--   total_extra, blocks   over all ranges

local members = require('frontier.members')
local partition = require('frontier.partition')
local records = require('frontier.records')

local blocks_key, tallies_key = partition.prefix .. 'blocks', partition.prefix .. 'block_tallies'
local counters, KEY_BYTES = partition.counters, records.KEY_BYTES

-- A larger block takes fewer bytes for a URL, but longer to find its best.
local MOST_URLS = 16
local MEMBERS_OF_A_BLOCK = 2

local loaded, changed = {}, {}
local tallies, changed_tallies = {}, {}

-- Nil if the host has no blocks.
local function tally_of(host_name)
  local tally = tallies[host_name]
  if tally == nil and counters.blocks > 0 then
    local packed = redis.call('HGET', tallies_key, host_name)
    tally = packed and cmsgpack.unpack(packed)
    tallies[host_name] = tally
  end
  return tally or nil
end

local function count(block, amount)
  local tally = tally_of(block.host)
  local extra = (tally.extra[block.range] or 0) + amount
  tally.extra[block.range] = extra ~= 0 and extra or nil
  tally.total_extra = tally.total_extra + amount
  changed[block.id], changed_tallies[block.host] = block, tally
end

local function load(id)
  local block = loaded[id]
  if not block then
    local host_name, range, keys = cmsgpack.unpack(redis.call('HGET', blocks_key, id))
    block = { id = id, host = host_name, range = range, keys = keys }
    loaded[id] = block
  end
  return block
end

local function size_of(block)
  return #block.keys / KEY_BYTES
end

local function records_in(block)
  local found, keys = {}, block.keys
  for i = 1, size_of(block) do
    found[i] = records.find(keys:sub((i - 1) * KEY_BYTES + 1, i * KEY_BYTES))
  end
  return found
end

-- The block that takes a host's new URLs of that range, if it has room.
local function open_in(host_name, range)
  local tally = tally_of(host_name)
  local block = tally and tally.open[range] and load(tally.open[range])
  return block and size_of(block) < MOST_URLS and block or nil
end

-- For `record`, which is then to be appended.
local function create(host_name, range, record)
  local id = members.of_number(record.number)
  local block = { id = id, host = host_name, range = range, keys = '' }
  loaded[id] = block
  tallies[host_name] = tally_of(host_name) or { open = {}, extra = {}, total_extra = 0, blocks = 0 }
  local tally = tallies[host_name]
  tally.open[range], tally.blocks = block.id, tally.blocks + 1
  partition.count('blocks')
  count(block, -MEMBERS_OF_A_BLOCK)
  return block
end

local function append(block, record)
  block.keys = block.keys .. record.key
  record.block = block.id
  count(block, 1)
end

local function delete(block)
  local tally = tally_of(block.host)
  count(block, MEMBERS_OF_A_BLOCK)
  if tally.open[block.range] == block.id then
    tally.open[block.range] = nil
  end
  tally.blocks = tally.blocks - 1
  partition.count('blocks', -1)
end

-- Divides its records into those `kept` and those that are `leaving`. An empty block is deleted.
local function divide(block, kept, leaving)
  local keys = {}
  for i, record in ipairs(kept) do
    keys[i] = record.key
  end
  for _, record in ipairs(leaving) do
    record.block = nil
    records.touch(record)
  end
  block.keys = table.concat(keys)
  count(block, -#leaving)
  if #kept == 0 then
    delete(block)
  end
end

-- Call once the hosts have been filed for the last time, which may have taken URLs out of blocks.
local function save()
  records.save()
  for id, block in pairs(changed) do
    if block.keys == '' then
      redis.call('HDEL', blocks_key, id)
    else
      redis.call('HSET', blocks_key, id, cmsgpack.pack(block.host, block.range, block.keys))
    end
  end
  for host_name, tally in pairs(changed_tallies) do
    if tally.blocks == 0 then
      redis.call('HDEL', tallies_key, host_name)
    else
      redis.call('HSET', tallies_key, host_name, cmsgpack.pack(tally))
    end
  end
end

return {
  tally_of = tally_of,
  load = load,
  records_in = records_in,
  open_in = open_in,
  create = create,
  append = append,
  divide = divide,
  save = save,
}
