-- A large table in many small hashes, which Redis packs tightly. One hash splits in two whenever
-- they average PER_BUCKET fields (linear hashing), so none outgrows the packed form.
-- Bytes 2 to 5 of a field must be random.

local PER_BUCKET = 40

local function bucket_table(name)
  local bits, split, size = name .. '_bits', name .. '_split', name .. '_size'

  -- Every link comes this way, and making a name from a number is slow.
  local stem, names, span = prefix .. name .. ':', {}, 2 ^ state[bits]

  local function bucket_of(field)
    local hash = struct.unpack('>I4', field, 2)
    local bucket = hash % span
    if bucket < state[split] then
      bucket = hash % (2 * span)
    end
    names[bucket] = names[bucket] or stem .. string.format('%d', bucket)
    return names[bucket]
  end

  local function split_one()
    local old = stem .. state[split]
    local stored_fields, new, moved, fields = redis.call('HGETALL', old), nil, {}, {}
    count(split)
    for i = 1, #stored_fields, 2 do
      local bucket = bucket_of(stored_fields[i])
      if bucket ~= old then
        new, fields[#fields + 1] = bucket, stored_fields[i]
        moved[#moved + 1] = stored_fields[i]
        moved[#moved + 1] = stored_fields[i + 1]
      end
    end
    if new then
      redis.call('HSET', new, unpack(moved))
      redis.call('HDEL', old, unpack(fields))
    end
    if state[split] == span then
      state[bits], state[split], span = state[bits] + 1, 0, 2 * span
    end
  end

  return {
    get = function(field)
      return redis.call('HGET', bucket_of(field), field)
    end,
    -- Returns whether the field is new.
    set = function(field, value)
      local is_new = redis.call('HSET', bucket_of(field), field, value) == 1
      if is_new then
        count(size)
        if state[size] > PER_BUCKET * (span + state[split]) then
          split_one()
        end
      end
      return is_new
    end,
    delete = function(field)
      count(size, -redis.call('HDEL', bucket_of(field), field))
    end,
  }
end
