--! use partition buckets records
--! flags no-writes
-- What is known of some URLs: false for one that is not.
-- args: urls (their keys)

local found = {}
for i, key in ipairs(args.urls) do
  local record = find_record(key)
  found[i] = false
  if record then
    local entry = read_entry(record)
    found[i] = {
      place = record.place, depth = record.depth, tries = record.tries, href = entry.href,
      score = record.score + (rules.merge == 'cash' and record.history or 0),
      reason = redis.call('HGET', prefix .. 'failed', key) or redis.call('HGET', prefix .. 'blocked', key) or nil,
      ahead = redis.call('ZRANK', prefix .. 'queue:' .. entry.host, member_of(record)) or nil,
    }
  end
end
return report(found)
