-- Adding and re-scoring URLs, their depths, and the outbox for those of other partitions.

-- Cash below 2^-900 is written as its logarithm: see crawler/strategies/opic.py.
local function add_cash(a, b)
  if a >= 0 and b >= 0 or a == 0 or b == 0 then
    return a + b
  end
  local high, low = math.max(a, b), math.min(a, b)
  if high > 0 then
    return high + 2 ^ low
  end
  local exponent = high + math.log(1 + 2 ^ (low - high)) / math.log(2)
  return exponent < -900 and exponent or 2 ^ exponent
end

local merge = ({ max = math.max, sum = function(a, b) return a + b end, cash = add_cash })[rules.merge]

local function partition_of(key)
  return key:byte(1) % rules.partitions
end

local function lower_depth(record, depth)
  if depth >= record.depth then
    return
  end
  record.depth = depth
  touch_record(record)
  if record.place == HELD then
    redis.call('ZADD', prefix .. 'held', depth, record.key)
  elseif record.place >= DONE and rules.max_depth then
    redis.call('RPUSH', prefix .. 'lowered', record.key)
  end
end

-- `url` is {key, host, href}; `extra` holds what few URLs have: a priority, hops, a payload.
local function add_url(url, offer, depth, extra)
  local record = find_record(url[1])
  if not record then
    extra = extra or {}
    local entry = { host = url[2], href = url[3], hops = extra.hops or 0, payload = extra.payload }
    record = new_record(url[1], entry, depth, offer, extra.priority or 0)
    if too_deep(record) then
      hold(record)
    else
      enqueue(record, url[2])
    end
    return
  end
  lower_depth(record, depth)
  if record.place < DONE or rules.merge == 'cash' then
    local score = merge(record.score, offer)
    if score ~= record.score then
      record.score = score
      touch_record(record)
      if record.place == QUEUED then
        enqueue(record, url[2])
      end
    end
  end
end

local outgoing = {}

local function send(key, kind, item)
  local to = partition_of(key)
  outgoing[to] = outgoing[to] or { urls = {}, depths = {} }
  table.insert(outgoing[to][kind], item)
end

before_reply[#before_reply + 1] = function()
  for to, letter in pairs(outgoing) do
    count('letters')
    count('changes')
    redis.call('RPUSH', prefix .. 'outbox', struct.pack('>I6B', state.letters, to) .. cmsgpack.pack(letter))
  end
end

local function offer_url(url, offer, depth, extra)
  if partition_of(url[1]) == rules.partition then
    add_url(url, offer, depth, extra)
  else
    send(url[1], 'urls', { url, offer, depth, extra or false })
  end
end

-- A row of the graph is the depth that its links add (0 for a redirect), then their keys.
local function save_row(record, step, urls)
  local row = { string.char(step) }
  for i, url in ipairs(urls) do
    row[i + 1] = url[1]
  end
  redis.call('HSET', prefix .. 'graph', record.key, table.concat(row))
end

-- Fetched pages that were found again by a shorter path pass their new depth on.
local function spread_depths()
  local links = 0
  while links < 10 * SLICE do
    local key = redis.call('LPOP', prefix .. 'lowered')
    if not key then
      return
    end
    local row = redis.call('HGET', prefix .. 'graph', key) or '\1'
    local depth = find_record(key).depth + row:byte(1)
    for at = 2, #row, KEY_BYTES do
      local target = row:sub(at, at + KEY_BYTES - 1)
      if partition_of(target) == rules.partition then
        lower_depth(find_record(target), depth)
      else
        send(target, 'depths', { target, depth })
      end
    end
    links = links + #row / KEY_BYTES + 1
    count('changes')
  end
end
