-- Keeps a job's progress over time, for charts: a sample a step, and the step doubles whenever the
-- list is full. Its clock leaves out the time in which the job had no worker.
-- Arguments: ChartScript in chart.py.

local args = cmsgpack.unpack(ARGV[1])
local samples_key, clock_key = KEYS[1], KEYS[2]
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

local MOST_SAMPLES, LONGEST_GAP = 400, 5

local wound_at, seconds, due, step = now, 0, 0, 1
local packed = redis.call('GET', clock_key)
if packed then
  wound_at, seconds, due, step = cmsgpack.unpack(packed)
end
local gap = now - wound_at
if gap > 0 and gap < LONGEST_GAP then
  seconds = seconds + gap
end
if seconds >= due then
  local sample = cmsgpack.pack({ seconds, unpack(args.counts) })
  if redis.call('RPUSH', samples_key, sample) > MOST_SAMPLES then
    local samples = redis.call('LPOP', samples_key, MOST_SAMPLES + 1)
    for i = 1, #samples, 2 do
      redis.call('RPUSH', samples_key, samples[i])
    end
    step = 2 * step
  end
  due = seconds + 0.9 * step
end
redis.call('SET', clock_key, cmsgpack.pack(now, seconds, due, step))
return cmsgpack.pack(nil)
