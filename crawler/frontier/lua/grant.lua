-- The job's ledger of max_pages: what each partition has been granted and has released.
-- Returns the total grant of each partition.
-- Arguments: GrantScript in budget.py.

local args = cmsgpack.unpack(ARGV[1])
local ledger_key = KEYS[1]

-- Totals only grow, so a stale or repeated account changes nothing.
local function raise(field, least)
  local total = math.max(tonumber(redis.call('HGET', ledger_key, field)) or 0, least)
  redis.call('HSET', ledger_key, field, total)
  return total
end

local granted = {}
local pool = args.max_pages
for i, account in ipairs(args.accounts) do
  local released = raise('returned:' .. i, account.released)
  -- Pages fetched while the job had no budget count against a new one.
  granted[i] = raise('granted:' .. i, account.released + account.used)
  pool = pool - granted[i] + released
end
for i, account in ipairs(args.accounts) do
  local unused = granted[i] - account.released - account.used
  if account.wants_more and unused <= 0 and pool > 0 then
    local portion = #args.accounts == 1 and pool or math.ceil(pool / (2 * #args.accounts))
    granted[i] = raise('granted:' .. i, granted[i] + portion)
    pool = pool - portion
  end
end
return cmsgpack.pack(granted)
