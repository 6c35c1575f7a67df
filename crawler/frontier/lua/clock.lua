--! flags allow-oom
-- Returns the time, by the clock that a job's dates are from.
-- Arguments: ClockScript in jobs.py.

local time = redis.call('TIME')
return cmsgpack.pack(time[1] + time[2] / 1e6)
