--! use partition records hosts links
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
  end
end
count('seeds', added)
return reply(added)
