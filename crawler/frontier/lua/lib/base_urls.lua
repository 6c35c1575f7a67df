-- A host with many waiting URLs has a numbered base URL: the folder of one of them. An entry can
-- then give that number and how many bytes it starts with, for its host and the start of its URL.

local partition = require('frontier.partition')

-- Each is stored under its host and under its number, which is packed so that no host has its name.
local bases_key = partition.prefix .. 'base_urls'
local NUMBER = '>xI4'

local loaded = {}

local function load(field)
  local base = loaded[field]
  if not base then
    local packed = redis.call('HGET', bases_key, field)
    if packed then
      local number, host_name, href = cmsgpack.unpack(packed)
      base = { number = number, host = host_name, href = href }
      loaded[field] = base
    end
  end
  return base
end

local function create(host_name, href)
  local number = partition.counters.base_urls
  partition.count('base_urls')
  local packed = cmsgpack.pack(number, host_name, href:match('^[^?]*/') or '')
  redis.call('HSET', bases_key, host_name, packed, struct.pack(NUMBER, number), packed)
  return load(host_name)
end

-- The number of the host's base, how many bytes of that the URL starts with, and the rest of it.
local function shorten(host_name, href)
  local base = load(host_name) or create(host_name, href)
  local folder = base.href
  while href:sub(1, #folder) ~= folder do
    folder = folder:match('^(.*/).') or ''
  end
  return base.number, #folder, href:sub(#folder + 1)
end

-- The host and the URL.
local function restore(number, shared, rest)
  local base = load(struct.pack(NUMBER, number))
  return base.host, base.href:sub(1, shared) .. rest
end

return { shorten = shorten, restore = restore }
