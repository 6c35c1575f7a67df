-- Keeps a job's progress over time, for charts: a sample a step, and the step doubles whenever the
-- list is full. Its clock leaves out the time in which the job had no worker.
-- KEYS: samples, their clock. args: counts

local MOST_SAMPLES, LONGEST_GAP = 400, 5
local args = cmsgpack.unpack(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local packed, at, seconds, due, step = redis.call('GET', KEYS[2]), now, 0, 0, 1
if packed then
  at, seconds, due, step = cmsgpack.unpack(packed)
end
seconds = seconds + (now > at and now - at < LONGEST_GAP and now - at or 0)
if seconds >= due then
  if redis.call('RPUSH', KEYS[1], cmsgpack.pack({ seconds, unpack(args.counts) })) > MOST_SAMPLES then
    local samples = redis.call('LPOP', KEYS[1], MOST_SAMPLES + 1)
    for i = 1, #samples, 2 do
      redis.call('RPUSH', KEYS[1], samples[i])
    end
    step = 2 * step
  end
  due = seconds + 0.9 * step
end
redis.call('SET', KEYS[2], cmsgpack.pack(now, seconds, due, step))
return cmsgpack.pack(true)
