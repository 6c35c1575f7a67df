--! flags allow-oom
-- The living workers.
-- Arguments: ListWorkersScript in roster.py.

local workers = require('frontier.workers')

local workers_key, members_key = KEYS[1], KEYS[2]
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

workers.forget_dead(workers_key, members_key, now)
local fields = redis.call('HGETALL', members_key)
local views = {}
for i = 1, #fields, 2 do
  local seen_at, where, label, version = cmsgpack.unpack(fields[i + 1])
  local worker_view = {
    worker = fields[i], where = where, label = label, seconds_ago = now - seen_at,
    version = version,
  }
  views[#views + 1] = worker_view
end
return cmsgpack.pack(views)
