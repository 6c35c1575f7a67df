--! use partition buckets records hosts
-- Replaces the scores of URLs that have not been claimed.
-- args: urls (their keys), scores

for i, key in ipairs(args.urls) do
  local record = find_record(key)
  if record and record.place < LEASED then
    record.score = args.scores[i]
    touch_record(record)
    if record.place == QUEUED then
      enqueue(record, read_entry(record).host)
    end
  end
end
return reply()
