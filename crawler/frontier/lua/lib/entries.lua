-- A URL's entry, found by its record's discovery number: the `host` and the `href` as it is sent,
-- and what few URLs have: a `role`, `redirect_chain`, `seed`, `payload`, `slot`, `trap` or
-- `recrawl_entry`.
-- And, from last_answers.lua, the time of a fetch that it `retracts`, or a `refusal`.

local base_urls = require('frontier.base_urls')
local partition = require('frontier.partition')

local stem = partition.prefix .. 'entries:'

local PER_LIST = 512
local NOTHING_RARE = {}

-- By the list's number. New URLs share a list, and making a name from a number is slow.
local keys = {}

-- A recrawl entry is what the schedule of revisits keeps of a URL. It is stored in this order.
local RECRAWL_FIELDS = {
  'share', -- Of the budget of revisits.
  'page_state', -- What the worker needs to tell a change.
  'seen_at',
  'rate', -- Of change, in half octaves. None if the page has gone, or never was.
  'weight',
  'lastmod',
  'failed_at',
  'turn', -- While that is being taken.
  'is_hinted', -- Whether a sitemap has brought its turn forward.
  'misled', -- How often in a row such a hint was wrong.
}

local function pack_recrawl_entry(recrawl_entry)
  local values, last_given = {}, 0
  for i, name in ipairs(RECRAWL_FIELDS) do
    values[i] = recrawl_entry[name] or false
    if values[i] then
      last_given = i
    end
  end
  return { unpack(values, 1, last_given) }
end

local function unpack_recrawl_entry(values)
  local recrawl_entry = {}
  for i, name in ipairs(RECRAWL_FIELDS) do
    recrawl_entry[name] = values[i] or nil
  end
  return recrawl_entry
end

-- The URL is stored by its host's base URL, or else with a zero byte where it has its host.
local function pack_url(entry, uses_base)
  if uses_base then
    return cmsgpack.pack(base_urls.shorten(entry.host, entry.href))
  end
  local short = entry.href
  local from, to = short:find(entry.host, 1, true)
  if from then
    short = short:sub(1, from - 1) .. '\0' .. short:sub(to + 1)
  end
  return cmsgpack.pack(entry.host, short)
end

-- Takes an entry's values, and returns its host, its URL and the others.
local function with_url(host_name, href, ...)
  if type(host_name) == 'number' then
    host_name, href = base_urls.restore(host_name, href, ...)
    return host_name, href, select(2, ...)
  end
  local host_at = href:find('\0', 1, true)
  if host_at then
    href = href:sub(1, host_at - 1) .. host_name .. href:sub(host_at + 1)
  end
  return host_name, href, ...
end

local function unpack_values(packed)
  return with_url(cmsgpack.unpack(packed))
end

local function pack(entry, uses_base)
  local packed = pack_url(entry, uses_base)
  local rare = {
    trail = entry.redirect_chain, payload = entry.payload, role = entry.role, trap = entry.trap,
    retracts = entry.retracts, refusal = entry.refusal, seed = entry.seed, slot = entry.slot,
  }
  if entry.recrawl_entry then
    return packed .. cmsgpack.pack(rare, pack_recrawl_entry(entry.recrawl_entry))
  elseif next(rare) then
    return packed .. cmsgpack.pack(rare)
  end
  return packed
end

-- The key of its list, and its index there.
local function slot_of(record)
  local list = math.floor(record.number / PER_LIST)
  keys[list] = keys[list] or stem .. string.format('%d', list)
  return keys[list], record.number % PER_LIST
end

-- A damaged entry reads as an empty URL, which the worker fails.
local function read(record)
  local packed = redis.call('LINDEX', slot_of(record))
  local ok, host, href, rare, recrawl_values = pcall(unpack_values, packed)
  if not ok or type(host) ~= 'string' then
    return { host = '', href = '' }
  end
  if type(rare) ~= 'table' then
    rare = NOTHING_RARE
  end
  return {
    host = host,
    href = href,
    redirect_chain = rare.trail,
    seed = rare.seed,
    payload = rare.payload,
    slot = rare.slot,
    role = rare.role,
    trap = rare.trap,
    retracts = rare.retracts,
    refusal = rare.refusal,
    recrawl_entry = type(recrawl_values) == 'table' and unpack_recrawl_entry(recrawl_values) or nil,
  }
end

-- For the record with the newest number. A base URL pays only if the entry `is_one_of_many` of its
-- host.
local function append(record, entry)
  local list = slot_of(record)
  redis.call('RPUSH', list, pack(entry, entry.is_one_of_many))
end

local function write(record, entry)
  local list, index = slot_of(record)
  redis.call('LSET', list, index, pack(entry))
end

local function erase(record)
  local list, index = slot_of(record)
  redis.call('LSET', list, index, '')
end

return { read = read, append = append, write = write, erase = erase }
