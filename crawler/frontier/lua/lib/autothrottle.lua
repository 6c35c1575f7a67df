-- Scrapy's AutoThrottle, for all workers together. It is nil in a job that does without.
--
-- A `holder` is a host or a download slot. Its `throttle` has the `delay` between the leases of its
-- requests; and of the last lease the `key`, when it was `asked_at`, and its random `stretch`.

local notices = require('frontier.notices')
local partition = require('frontier.partition')

local throttle_rules = partition.rules.autothrottle
if not throttle_rules then
  return nil
end

-- `slot_rules` are the holder's in DOWNLOAD_SLOTS, if any.
local function delay_of(holder, slot_rules)
  if holder.throttle then
    return holder.throttle.delay
  end
  local usual = math.max(partition.rules.delay, throttle_rules.start_delay)
  return slot_rules and slot_rules.delay or usual
end

local function free_at(holder)
  local throttle = holder.throttle
  return throttle and throttle.asked_at + throttle.delay * throttle.stretch or 0
end

local function take_turn(holder, slot_rules, key)
  local jitter = slot_rules and slot_rules.jitter or partition.rules.jitter
  holder.throttle = {
    delay = delay_of(holder, slot_rules),
    key = key,
    asked_at = partition.now,
    stretch = 1 + jitter * math.random(),
  }
end

-- For a lease that has sent no request.
local function give_turn_back(holder, key)
  if holder.throttle and holder.throttle.key == key then
    holder.throttle.asked_at = 0
  end
end

-- The delay rises at once to what keeps the target number of requests under way, and falls halfway.
local function adjust(holder, slot_rules, fetch_status, others_under_way)
  local throttle = holder.throttle
  if not throttle or fetch_status.latency == 0 or fetch_status.keeps_delay then
    return
  end
  local before, wanted = throttle.delay, fetch_status.latency / throttle_rules.target_concurrency
  local least = slot_rules and slot_rules.delay or partition.rules.delay
  local delay = math.min(math.max(wanted, (before + wanted) / 2), throttle_rules.max_delay)
  delay = math.max(delay, least)
  -- Errors and redirects are often quick, and are no reason to speed up.
  if fetch_status.status == 200 or delay > before then
    throttle.delay = delay
  end
  if fetch_status.size then
    local notice = {
      kind = 'autothrottle', name = holder.name, concurrency = others_under_way + 1,
      delay = throttle.delay, delay_before = before, latency = fetch_status.latency,
      size = fetch_status.size,
    }
    notices.add(notice)
  end
end

return {
  delay_of = delay_of,
  free_at = free_at,
  take_turn = take_turn,
  give_turn_back = give_turn_back,
  adjust = adjust,
}
