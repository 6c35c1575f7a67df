-- The pages that others may copy, by number. Each has its `href`, and the `title` and the `sketch`
-- of its fingerprint. One that has changed before also has its `exact` hash.
--
-- The first of an origin is stored with its whole URL. The others have that one's number, how many
-- bytes their URLs start with in common, and the rest.

local buckets = require('frontier.buckets')
local hashes = require('state.hashes')
local partition = require('frontier.partition')

local PER_LIST = 512

-- From an origin's hash to a number. Origins with the same hash only have less in common.
local firsts = buckets.open('first_originals')
local firsts_found = {}

-- The key of a page's list, and its index there.
local function slot_of(number)
  local list = string.format('%soriginals:%d', partition.prefix, math.floor(number / PER_LIST))
  return list, number % PER_LIST
end

local function stored(number)
  return cmsgpack.unpack(redis.call('LINDEX', slot_of(number)))
end

local function with_href(first, ...)
  if type(first) ~= 'number' then
    return first, ...
  end
  local common, rest = ...
  return stored(first):sub(1, common) .. rest, select(3, ...)
end

-- Nil if it has been disowned.
local function read(number)
  local href, title, sketch, exact = with_href(stored(number))
  return title and { number = number, href = href, title = title, sketch = sketch, exact = exact }
end

local function common_length(one, other)
  local least, most = 0, math.min(#one, #other)
  while least < most do
    local middle = math.ceil((least + most) / 2)
    if one:sub(1, middle) == other:sub(1, middle) then
      least = middle
    else
      most = middle - 1
    end
  end
  return least
end

-- The number and the URL of the origin's first page, which this one is if there is none.
local function first_of(origin, number, href)
  local field = hashes.of(origin):sub(1, 5)
  local first = tonumber(firsts.get(field))
  if first then
    return { number = first, href = (stored(first)) }
  end
  firsts.set(field, number)
  return { number = number, href = href }
end

local function pack_href(number, href)
  local origin = href:match('^[^/]*/?/?[^/]*')
  local first = firsts_found[origin] or first_of(origin, number, href)
  firsts_found[origin] = first
  if first.number == number then
    return cmsgpack.pack(href)
  end
  local common = common_length(href, first.href)
  return cmsgpack.pack(first.number, common, href:sub(common + 1))
end

local function pack(number, page)
  local packed = pack_href(number, page.href) .. cmsgpack.pack(page.title, page.sketch)
  return page.exact and packed .. cmsgpack.pack(page.exact) or packed
end

-- Returns its number.
local function add(page)
  local number = partition.counters.originals
  redis.call('RPUSH', (slot_of(number)), pack(number, page))
  partition.count('originals')
  return number
end

-- With a later version of the same URL.
local function replace(number, page)
  local list, place = slot_of(number)
  redis.call('LSET', list, place, pack(number, page))
end

-- Its URL stays if it is whole, since others may be stored by it.
local function disown(number)
  local list, place = slot_of(number)
  local href = stored(number)
  redis.call('LSET', list, place, type(href) == 'string' and cmsgpack.pack(href) or '')
end

return { read = read, add = add, replace = replace, disown = disown }
