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
  if not record or depth >= record.depth then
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

local TIER_OF = { listed = LISTED, sitemap = SITEMAP }
local NO_EXTRA = {}

local function add_new(url, offer, depth, extra, tier)
  local entry = {
    host = url[2], href = url[3], trail = extra.trail, payload = extra.payload, trap = extra.trap,
    role = extra.role ~= 'listed' and extra.role or nil,
  }
  local record = new_record(url[1], entry, depth, offer)
  record.tier, record.priority = tier, extra.priority or 0
  record.history, record.strays = extra.handed_down or 0, extra.strays or 0
  if extra.role == 'asset' then
    -- Its page has paid for it.
    record.paid = true
    count('owed')
  end
  if too_deep(record) then
    hold(record)
  else
    enqueue(record, url[2])
  end
end

-- `url` is {key, host, href}; `extra` is an Extra (see messages.py), with what commit.lua adds.
local function add_url(url, offer, depth, extra)
  extra = extra or NO_EXTRA
  local record, tier = find_record(url[1]), extra.tier or TIER_OF[extra.role] or LINKED
  -- A sitemap may also be linked as a page. Only a seed is read as either.
  local twin = extra.role == 'sitemap' and not (record and record.depth == 0) and 1
    or extra.again and record and record.place >= LEASED and 2
  if twin then
    url = { url[1]:sub(1, -2) .. string.char(bit.bxor(url[1]:byte(-1), twin)), url[2], url[3] }
    record = find_record(url[1])
  end
  if not record and extra.role == 'cash' then
    return count('virtual_cash', offer)
  elseif not record then
    return add_new(url, offer, depth, extra, tier)
  end
  if extra.lastmod and record.place >= DONE then
    take_hint(record, extra.lastmod)
  end
  -- Only a link says anything about a known URL, but cash must not vanish.
  local is_link, score = not extra.role, record.score
  local promoted = is_link and tier < record.tier and record.place < LEASED
  if promoted and record.tier == LISTED then
    score = rules.merge == 'max' and offer or score
    record.depth = rules.max_depth and record.depth or depth
  end
  if rules.merge == 'cash' or (is_link and record.place < DONE and not extra.is_repeated) then
    score = merge(score, offer)
  end
  if is_link or (extra.role == 'listed' and rules.max_depth) then
    lower_depth(record, depth)
  end
  if is_link and record.place < LEASED then
    local inherited = math.max(record.history, extra.handed_down or 0)
    local strays = math.min(record.strays, extra.strays or 0)
    if inherited ~= record.history or strays ~= record.strays then
      record.history, record.strays = inherited, strays
      touch_record(record)
    end
  end
  if promoted or score ~= record.score then
    record.score, record.tier = score, promoted and tier or record.tier
    touch_record(record)
    if record.place == QUEUED then
      enqueue(record, url[2] or read_entry(record).host)
    end
  end
end

local ITEMS_PER_LETTER = 1000
local outgoing = {}

local function post(to)
  state.letters = math.max(state.letters + 1, math.floor(now * LETTERS_PER_SECOND))
  count('changes')
  local envelope = struct.pack('>I6B', state.letters, to)
  redis.call('RPUSH', prefix .. 'outbox', envelope .. cmsgpack.pack(outgoing[to]))
  outgoing[to] = nil
end

local function send(key, kind, item)
  local to = partition_of(key)
  outgoing[to] = outgoing[to] or { urls = {}, depths = {} }
  table.insert(outgoing[to][kind], item)
  if #outgoing[to][kind] == ITEMS_PER_LETTER then
    post(to)
  end
end

before_reply[#before_reply + 1] = function()
  for to in pairs(outgoing) do
    post(to)
  end
end

-- Past this many, a partition writes letters to itself, so that a huge page is taken in slices.
local direct_offers = 5000

local function offer_url(url, offer, depth, extra)
  if partition_of(url[1]) == rules.partition and direct_offers > 0 then
    direct_offers = direct_offers - 1
    add_url(url, offer, depth, extra)
  else
    send(url[1], 'urls', { url, offer, depth, extra or false })
  end
end

-- See crawler/strategies/rows.py.
local ROW_HEADER_BYTES = 25

-- The keys that a fetched page links to, and the depth that those links add.
local function read_row(key)
  local row, targets = redis.call('HGET', prefix .. 'graph', key) or '\1\0\0\0\0', {}
  local step, link_count = struct.unpack('<BI4', row)
  for i = 1, link_count do
    local last = ROW_HEADER_BYTES + i * KEY_BYTES
    targets[i] = row:sub(last - KEY_BYTES + 1, last)
  end
  return targets, step
end

-- Fetched pages that were found again by a shorter path pass their new depth on.
local function spread_depths()
  local links = 0
  while links < 10 * SLICE do
    local key = redis.call('LPOP', prefix .. 'lowered')
    if not key then
      return
    end
    local targets, step = read_row(key)
    local depth = find_record(key).depth + step
    for _, target in ipairs(targets) do
      local record = partition_of(target) == rules.partition and find_record(target)
      if record then
        lower_depth(record, depth)
      else
        send(target, 'depths', { target, depth })
      end
    end
    links = links + #targets + 1
    count('changes')
  end
end
