--! use partition buckets records
-- Says how much the changes of scheduled pages matter. It counts from their next visit.
-- args: urls (their keys), weights

for i, key in ipairs(args.urls) do
  local record = find_record(key)
  local entry = record and read_entry(record)
  if entry and entry.watch then
    entry.watch.weight = args.weights[i]
    write_entry(record, entry)
  end
end
return reply()
