-- A large table in many small hashes, which Redis packs tightly. One hash splits in two whenever
-- they average PER_BUCKET fields (linear hashing), so none outgrows the packed form.
-- Bytes 2 to 5 of a field must be random.

local partition = require('frontier.partition')

local counters, count = partition.counters, partition.count

local PER_BUCKET = 40
-- Every link comes this way.
local call, format, unpack_bytes = redis.call, string.format, struct.unpack

local function open(name)
  local bits, split, size = name .. '_bits', name .. '_split', name .. '_size'
  local stem = partition.prefix .. name .. ':'
  local span = 2 ^ counters[bits]
  local next_to_split = counters[split]
  -- Making a name from a number is slow.
  local keys = {}

  local function key_of(field)
    local hash = unpack_bytes('>I4', field, 2)
    local bucket = hash % span
    if bucket < next_to_split then
      bucket = hash % (2 * span)
    end
    local key = keys[bucket]
    if not key then
      key = format('%s%d', stem, bucket)
      keys[bucket] = key
    end
    return key
  end

  local function split_one()
    local old_key = stem .. next_to_split
    local contents = redis.call('HGETALL', old_key)
    next_to_split = next_to_split + 1
    local new_key
    local moved_fields, moved_contents = {}, {}
    for i = 1, #contents, 2 do
      local field, value = contents[i], contents[i + 1]
      local key = key_of(field)
      if key ~= old_key then
        new_key = key
        moved_fields[#moved_fields + 1] = field
        moved_contents[#moved_contents + 1] = field
        moved_contents[#moved_contents + 1] = value
      end
    end
    if new_key then
      redis.call('HSET', new_key, unpack(moved_contents))
      redis.call('HDEL', old_key, unpack(moved_fields))
    end
    if next_to_split == span then
      count(bits)
      span = 2 * span
      next_to_split = 0
    end
    counters[split] = next_to_split
  end

  local function get(field)
    return call('HGET', key_of(field), field)
  end

  -- Returns whether the field is new.
  local function set(field, value)
    local is_new = call('HSET', key_of(field), field, value) == 1
    if is_new then
      count(size)
      if counters[size] > PER_BUCKET * (span + next_to_split) then
        split_one()
      end
    end
    return is_new
  end

  local function delete(field)
    count(size, -redis.call('HDEL', key_of(field), field))
  end

  return { get = get, set = set, delete = delete }
end

return { open = open }
