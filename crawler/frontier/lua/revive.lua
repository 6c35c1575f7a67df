--! use partition buckets records hosts
-- Gives failed or blocked URLs, and their hosts, another chance. Returns how many.
-- args: urls (their keys), among ('failed' or 'blocked')

local revived = 0
for _, key in ipairs(args.urls) do
  local record = find_record(key)
  if record and take_back(record, args.among) then
    local host = load_host(read_entry(record).host)
    for _, origin in pairs(host.origins) do
      origin.dead_until = 0
    end
    -- It has had its share of the budget, and needs no second one.
    if record.paid then
      count('owed')
    end
    enqueue(record, host.name)
    revived = revived + 1
  end
end
return reply(revived)
