-- Finds the page that each page copies, and remembers those that copy none.
-- Returns for each its original, or false.
-- Arguments: MatchScript in duplicates.py.

local buckets = require('frontier.buckets')
local current_texts = require('state.current_texts')
local originals = require('state.originals')
local partition = require('frontier.partition')

local args = cmsgpack.unpack(ARGV[1])

-- The least share of their shingles that near-duplicates have in common.
local WITH_SAME_TITLE, WITH_OTHER_TITLE = 0.85, 0.93

-- From a text's hash, name or band to the number of the first page that had it.
local index = buckets.open('prints')

-- The page that is filed under the field. It `stands` unless it has changed or gone since.
local function look_up(field)
  local number = tonumber(index.get(field))
  local page = number and originals.read(number)
  if page then
    page.stands = current_texts.holds(page.href, page.exact)
  end
  return page
end

-- It takes the place of `former`, an earlier version of itself, so that changes need no more room.
local function remember(url, fingerprint, fields, former)
  local exact, title, sketch = unpack(fingerprint)
  local page = { href = url, title = title, sketch = sketch }
  -- Only the hash of a page that has changed before is ever compared.
  page.exact = current_texts.note(url, exact) and exact
  local number = former and former.number or originals.add(page)
  if former then
    originals.replace(number, page)
    if former.exact and tonumber(index.get(former.exact)) == number then
      index.delete(former.exact)
    end
  end
  for _, field in ipairs(fields) do
    index.set(field, number)
  end
end

local function similarity(one, other)
  local equal, bxor = 0, bit.bxor
  local own_bytes, other_bytes = { one:byte(1, -1) }, { other:byte(1, -1) }
  for at = 1, math.min(#one, #other) do
    local difference = bxor(own_bytes[at], other_bytes[at])
    equal = equal + (difference < 16 and 1 or 0) + (difference % 16 == 0 and 1 or 0)
  end
  -- One pair of four-bit values in 16 agrees by chance.
  return (equal / (2 * #one) - 1 / 16) / (15 / 16)
end

-- A page that stands and is like this one; and an earlier version of this one.
local function find_similar(url, title, sketch, fields)
  local former
  for _, field in ipairs(fields) do
    local candidate = look_up(field)
    if candidate and candidate.stands then
      local least = candidate.title == title and WITH_SAME_TITLE or WITH_OTHER_TITLE
      if similarity(sketch, candidate.sketch) >= least then
        return candidate.href
      end
    elseif candidate and candidate.href == url then
      former = candidate
    end
  end
  return nil, former
end

-- The URL of the page's original and whether the copy is exact; or nil, once it is remembered.
local function match(url, fingerprint)
  local exact, title, sketch, name, bands = unpack(fingerprint)
  local same = look_up(exact)
  if same and same.stands and (same.exact or exact) == exact then
    return same.href, true
  end
  if name == '' then
    remember(url, fingerprint, { exact })
  elseif not index.get(name) then
    -- Most pages have a name of their own, so the first of a name needs no bands.
    remember(url, fingerprint, { exact, name })
  else
    local similar, former = find_similar(url, title, sketch, { name, unpack(bands) })
    if similar then
      return similar, false
    end
    local keeps_name = former and former.number == tonumber(index.get(name))
    remember(url, fingerprint, keeps_name and { exact } or { exact, unpack(bands) }, former)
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
