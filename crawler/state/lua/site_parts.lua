-- Notes a page's parts, and returns those that are or once were all over its origin.
-- Arguments: PartsScript in site_parts.py.

local partition = require('frontier.partition')

local args = cmsgpack.unpack(ARGV[1])

local MOST_SHARED = 200
local key = partition.prefix .. 'site_parts'

local packed = redis.call('HGET', key, args.origin)
local earlier, shared = {}, {}
if packed then
  earlier, shared = cmsgpack.unpack(packed)
end

-- The pages with the lowest hashes are a fair sample, in whatever order they are visited.
local candidates = { { args.page, args.name, args.parts } }
for _, other in ipairs(earlier) do
  if other[1] ~= args.page then
    candidates[#candidates + 1] = other
  end
end
table.sort(candidates, function(one, other) return one[1] < other[1] end)

-- One page of each name, or copies would make their content a template.
local sample, is_named, counts = {}, {}, {}
for _, candidate in ipairs(candidates) do
  local name, parts = candidate[2], candidate[3]
  if #sample < args.sample_pages and not is_named[name] then
    sample[#sample + 1], is_named[name] = candidate, true
    for _, part in ipairs(parts) do
      counts[part] = (counts[part] or 0) + 1
    end
  end
end

-- The newest first. Those of the past stay, since other pages were last seen with them.
local newest, is_listed = {}, {}
for _, part in ipairs(args.parts) do
  if (counts[part] or 0) >= math.max(args.least_pages, args.least_share * #sample) then
    newest[#newest + 1], is_listed[part] = part, true
  end
end
for _, part in ipairs(shared) do
  if #newest < MOST_SHARED and not is_listed[part] then
    newest[#newest + 1] = part
  end
end

redis.call('HSET', key, args.origin, cmsgpack.pack(sample, newest))
return cmsgpack.pack(newest)
