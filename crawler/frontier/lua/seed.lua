--! use partition buckets records hosts revisits links
-- Adds URLs that have no parent. A known URL gets no second helping of the seed's score.
-- args: urls, extras, score

local added = 0
for i, url in ipairs(args.urls) do
  local record = find_record(url[1])
  if not record then
    add_url(url, args.score, 0, args.extras[i - 1])
    added = added + 1
  else
    lower_depth(record, 0)
    if record.tier > LINKED and record.place == QUEUED then
      record.tier = LINKED
      touch_record(record)
      enqueue(record, url[2])
    end
  end
end
count('seeds', added)
return reply(added)
