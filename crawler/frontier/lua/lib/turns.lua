-- Takes the turns of revisits that the budget allows: their URLs go into their hosts' queues.

-- All that can be saved up, so that no pause is followed by a rush.
local BURST_SECONDS = 0.25

-- Both are the whole job's, as the worker last saw them.
local function budget_of(all_watched, all_demand)
  local pages = math.max(all_watched, state.watched, 1)
  local demand = math.max(all_demand, state.demand, LEAST_SHARE_WHEN_GONE)
  local rate = recrawl.rate or pages / recrawl.usual_interval
  local income = (1 - DAMPING) / pages / math.max(pages / rate, recrawl.least)
  return { pace = demand / rate, rate = rate * state.demand / demand, income = income }
end

local function take_turn(host)
  local key, turn = unpack(redis.call('ZPOPMIN', schedule_of(host)))
  local record = find_record(key)
  local entry = read_entry(record)
  local watch = entry.watch
  if not watch or record.place < DONE then
    return false -- It is being retried, and is scheduled again when that ends.
  end
  local tried_at = watch.failed_at or watch.seen_at
  if now < tried_at + recrawl.least then
    redis.call('ZADD', prefix .. 'early', tried_at, key)
    return false
  end
  if record.place > DONE then
    take_back(record, record.place == FAILED and 'failed' or 'blocked')
  end
  pay_income(record, tried_at)
  watch.turn, host.revisiting = tonumber(turn), (host.revisiting or 0) + 1
  write_entry(record, entry)
  record.paid, record.ticket = true, now * 1000
  count('owed')
  enqueue(record, host.name)
  return true
end

local function take_turns(all_watched, all_demand)
  local budget, passed = budget_of(all_watched, all_demand), state.turned_at > 0 and math.max(now - state.turned_at, 0) or 0
  state.income = budget.income
  if not recrawl.once then
    state.turned_at, state.turn_rate = now, budget.rate
    state.tokens = math.min(state.tokens + passed * budget.rate, 1 + BURST_SECONDS * budget.rate)
  elseif state.pass ~= recrawl.run then
    state.pass, state.turned_at, state.vtime = recrawl.run, now, state.vtime + passed / budget.pace
  end
  retry_barred()
  for _, key in ipairs(due_in('early', now - recrawl.least)) do
    local host = load_host(read_entry(find_record(key)).host)
    redis.call('ZREM', prefix .. 'early', key)
    schedule(key, host, host_clock(host))
  end
  for _ = 1, SLICE do
    local name, turn = first_of('turns')
    if not name or (recrawl.once and turn > state.vtime) or (not recrawl.once and state.tokens < 1) then
      return
    end
    local host = load_host(name)
    state.vtime = math.max(state.vtime, turn)
    if take_turn(host) and not recrawl.once then
      count('tokens', -1)
    end
    place_schedule(host)
  end
end
