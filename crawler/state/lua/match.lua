-- Finds the page that each page copies, and remembers those that copy none.
-- Returns for each its original, or false.
-- Arguments: MatchScript in duplicates.py.

local buckets = require('frontier.buckets')
local partition = require('frontier.partition')

local args = cmsgpack.unpack(ARGV[1])

-- The least share of their shingles that near-duplicates have in common.
local WITH_SAME_TITLE, WITH_OTHER_TITLE = 0.85, 0.93
local PAGES_PER_LIST = 512

-- From a text's hash, name or band to the number of the first page that had it.
local index = buckets.open('prints')

-- The key of a page's list, and its index there.
local function slot_of(number)
  local list = string.format('%d', math.floor(number / PAGES_PER_LIST))
  return partition.prefix .. 'originals:' .. list, number % PAGES_PER_LIST
end

-- The URL, title and sketch of the page that is filed under the field.
local function look_up(field)
  local number = index.get(field)
  if not number then
    return nil
  end
  -- Empty, and so nothing, for a page that has been disowned.
  return cmsgpack.unpack(redis.call('LINDEX', slot_of(tonumber(number))))
end

local function remember(url, title, sketch, fields)
  local number = partition.counters.originals
  local list = slot_of(number)
  redis.call('RPUSH', list, cmsgpack.pack(url, title, sketch))
  for _, field in ipairs(fields) do
    index.set(field, number)
  end
  partition.count('originals')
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

local function find_similar(title, sketch, fields)
  for _, field in ipairs(fields) do
    local candidate, its_title, its_sketch = look_up(field)
    local least = its_title == title and WITH_SAME_TITLE or WITH_OTHER_TITLE
    if candidate and similarity(sketch, its_sketch) >= least then
      return candidate
    end
  end
  return nil
end

-- The URL of the page's original and whether the copy is exact; or nil, once it is remembered.
local function match(url, fingerprint)
  local exact, title, sketch, name, bands = unpack(fingerprint)
  local same = look_up(exact)
  if same then
    return same, true
  end
  if name == '' then
    remember(url, title, sketch, { exact })
  elseif not index.get(name) then
    -- Most pages have a name of their own, so the first of a name needs no bands.
    remember(url, title, sketch, { exact, name })
  else
    local similar = find_similar(title, sketch, { name, unpack(bands) })
    if similar then
      return similar, false
    end
    remember(url, title, sketch, { exact, unpack(bands) })
  end
  return nil
end

local matches = {}
for i, page in ipairs(args.pages) do
  local url, fingerprint = page[1], page[2]
  local found, is_exact = match(url, fingerprint)
  -- A page that is fetched again after a crash finds itself, and is no copy.
  if found and found ~= url then
    local original = { url = found, is_exact = is_exact }
    matches[i] = original
  else
    matches[i] = false
  end
end
partition.save()
return cmsgpack.pack(matches)
