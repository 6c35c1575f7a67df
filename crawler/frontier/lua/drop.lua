--! flags allow-oom
-- Deletes a job's record, unless the job has workers or another id. Returns whether it is gone.
-- Arguments: DropScript in jobs.py.

local args = cmsgpack.unpack(ARGV[1])
local record_key, workers_key = KEYS[1], KEYS[2]
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

local record = redis.call('GET', record_key)
local has_workers = redis.call('ZCOUNT', workers_key, string.format('(%.17g', now), '+inf') > 0
if record and (has_workers or cjson.decode(record).id ~= args.id) then
  return cmsgpack.pack(false)
end
redis.call('DEL', record_key)
return cmsgpack.pack(true)
