-- How long the job has run, and how fast. The clock runs only while workers are there to wind it,
-- and the job is not paused.

local partition = require('frontier.partition')

local counters, rules, now = partition.counters, partition.rules, partition.now

-- After a longer gap between two windings, no worker was there.
local LONGEST_GAP = 3
-- The rate is taken since the last mark but one, so over one to two such spans.
local RATE_SECONDS = 5

local function elapsed()
  local gap = now - counters.wound_at
  if gap > 0 and gap < LONGEST_GAP and not rules.paused then
    return counters.elapsed + gap
  end
  return counters.elapsed
end

local function is_time_up()
  return rules.max_time and elapsed() >= rules.max_time
end

-- Fetches ended in a second.
local function rate()
  return (counters.ended - counters.rate_base) / math.max(now - counters.rate_since, 1)
end

local function wind_now()
  counters.elapsed = elapsed()
  counters.wound_at = now
  local mark_age = now - counters.marked_at
  if mark_age >= 0 and mark_age < RATE_SECONDS then
    return
  end
  if mark_age > 0 and mark_age < 2 * RATE_SECONDS then
    counters.rate_since, counters.rate_base = counters.marked_at, counters.marked
  else
    counters.rate_since, counters.rate_base = now, counters.ended
  end
  counters.marked_at, counters.marked = now, counters.ended
end

local function wind()
  if now - counters.wound_at > 0.5 or now < counters.wound_at then
    wind_now()
  end
end

-- Once any worker has been told that the time is up, it must stay so.
partition.on_save(function()
  if is_time_up() and counters.elapsed < rules.max_time then
    wind_now()
  end
end)

return { elapsed = elapsed, is_time_up = is_time_up, rate = rate, wind = wind }
