--! use partition buckets records hosts revisits
-- Schedules URLs that were fetched before the job had a revisit policy.
-- args: pages (each an Enrolment: see messages.py), pace; or failed (keys)

for _, key in ipairs(args.failed or {}) do
  local record = find_record(key)
  local entry = record and record.place == FAILED and read_entry(record)
  if entry and not entry.watch then
    reschedule(record, entry, load_host(entry.host), { result = 'failed' })
  end
end
for _, page in ipairs(args.pages or {}) do
  local key, name, href = unpack(page.url)
  local record = find_record(key)
  if record and record.place == DONE and not read_entry(record).watch then
    local host, watch = load_host(name), new_watch()
    note_seen(watch, host, page.seen)
    write_entry(record, { host = name, href = href, role = page.role, watch = watch })
    if page.row then
      redis.call('HSET', prefix .. 'graph', key, page.row)
    end
    local left = first_turn(key, watch) - page.seen.age / args.pace
    schedule(key, host, host_clock(host) + math.max(left, 0))
    count('unwatched', -1)
    count('changes')
  end
end
return reply()
