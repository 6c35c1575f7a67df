-- The job's ledger of max_pages: what each partition has been granted and has given back.
-- KEYS: ledger. args: max_pages, accounts (for each partition: returned, paid, wants)
-- Returns the total grant of each partition.

local args = cmsgpack.unpack(ARGV[1])
local granted, pool = {}, args.max_pages

local function raise(field, least)
  local total = math.max(tonumber(redis.call('HGET', KEYS[1], field)) or 0, least)
  redis.call('HSET', KEYS[1], field, total)
  return total
end

for i, account in ipairs(args.accounts) do
  local returned = raise('returned:' .. i, account.returned)
  -- Pages paid for while the job had no budget count against a new one.
  granted[i] = raise('granted:' .. i, account.returned + account.paid)
  pool = pool - granted[i] + returned
end
for i, account in ipairs(args.accounts) do
  local unused = granted[i] - account.returned - account.paid
  if account.wants and unused <= 0 and pool > 0 then
    local portion = #args.accounts == 1 and pool or math.ceil(pool / (2 * #args.accounts))
    granted[i], pool = raise('granted:' .. i, granted[i] + portion), pool - portion
  end
end
return cmsgpack.pack(granted)
