--! use partition buckets records
--! flags no-writes
-- The best waiting URLs, whether or not their hosts may be asked just now.
-- args: count

local MOST_RESTING = 5000
local names, heads = {}, {}
for _, lane in ipairs(rules.lanes) do
  for _, member in ipairs(redis.call('ZRANGE', prefix .. ready_set(lane), 0, args.count - 1)) do
    names[member:sub(NUMBER_BYTES + 1)] = true
  end
end
for _, name in ipairs(redis.call('ZRANGE', prefix .. 'resting', 0, MOST_RESTING)) do
  names[name] = true
end
for _, lease in ipairs(redis.call('HVALS', prefix .. 'leases')) do
  names[cmsgpack.unpack(lease).host] = true
end

local function add_queued(list, name, most)
  local queued = redis.call('ZRANGE', prefix .. 'queue:' .. name, 0, most - 1, 'WITHSCORES')
  for i = 1, #queued, 2 do
    local number = struct.unpack('>I' .. NUMBER_BYTES, queued[i])
    list[#list + 1] = { host = name, member = queued[i], number = number, rank = tonumber(queued[i + 1]) }
  end
end

local function keep_best(list)
  table.sort(list, function(a, b) return a.rank < b.rank or a.rank == b.rank and a.number < b.number end)
  for i = #list, args.count + 1, -1 do
    list[i] = nil
  end
end

for name in pairs(names) do
  add_queued(heads, name, 1)
end
keep_best(heads)
local best = {}
for place, head in ipairs(heads) do
  add_queued(best, head.host, args.count - place + 1)
end
keep_best(best)
for i, each in ipairs(best) do
  local record = find_record(each.member:sub(NUMBER_BYTES + 1))
  best[i] = { each.rank, read_entry(record).href, record.score, record.depth }
end
return report(best)
