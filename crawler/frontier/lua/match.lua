--! use partition buckets
-- Finds the page that each page copies, and remembers those that copy none.
-- args: pages (URL, then a Fingerprint: exact, title, sketch, name, bands)
-- Returns for each false, or the original's URL and whether the copy is exact.

-- The least share of their shingles that near-duplicates have in common.
local WITH_SAME_TITLE, WITH_OTHER_TITLE = 0.85, 0.93
local PAGES_PER_LIST = 512

local index = bucket_table('prints')

local function slot_of(number)
  return prefix .. 'originals:' .. math.floor(number / PAGES_PER_LIST), number % PAGES_PER_LIST
end

local function look_up(field)
  local number = index.get(field)
  if number then
    return cmsgpack.unpack(redis.call('LINDEX', slot_of(tonumber(number))))
  end
end

local function similarity(one, other)
  local equal = 0
  for at = 1, math.min(#one, #other) do
    local difference = bit.bxor(one:byte(at), other:byte(at))
    equal = equal + (difference < 16 and 1 or 0) + (difference % 16 == 0 and 1 or 0)
  end
  -- One pair of four-bit values in 16 agrees by chance.
  return (equal / (2 * #one) - 1 / 16) / (15 / 16)
end

-- A page that is fetched again after a crash finds itself, and is no copy.
-- Most pages have a name of their own, so the first of a name is filed under that alone.
local function match(url, exact, title, sketch, name, bands)
  local original = look_up(exact)
  if original then
    return original ~= url and { original, true }
  end
  local fields = name == '' and {} or { name }
  if name ~= '' and index.get(name) then
    for _, field in ipairs({ name, unpack(bands) }) do
      local candidate, its_title, its_sketch = look_up(field)
      local least = its_title == title and WITH_SAME_TITLE or WITH_OTHER_TITLE
      if candidate and similarity(sketch, its_sketch) >= least then
        return candidate ~= url and { candidate, false }
      end
    end
    fields = bands
  end
  redis.call('RPUSH', slot_of(state.originals), cmsgpack.pack(url, title, sketch))
  for _, field in ipairs({ exact, unpack(fields) }) do
    index.set(field, state.originals)
  end
  count('originals')
  return false
end

local matches = {}
for i, page in ipairs(args.pages) do
  matches[i] = match(page[1], unpack(page[2]))
end
save_state()
return cmsgpack.pack(matches)
