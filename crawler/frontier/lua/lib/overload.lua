-- Finds out whether a host's slow answers are our own doing, and holds our load down if they are.
--
-- Slow answers alone do not tell: the crawl may have come to a slower section. So they only start a
-- trial, whose stages have the full load and a quarter of it by turns. We are the cause if the
-- answers follow the load through all four. The first two stages are short, so that a healthy host
-- loses little. The last two are long, so that sections which take turns do not fit them by chance.
-- A host's fields:
--
--   usual, slow   how long its quick answers take; how many in a row have been slow
--   overload      from its first trial on:
--     limit       the `concurrency` that it gets, and any `pause` after each answer
--     is_ours     the last verdict, which stands for `left` more answers; and its `term`
--     level       how long answers took then
--     trial       its `stage`, the full `load`, the `low` limit, and the answers to `skip`; the
--                 `sample` of this stage, its latest `block`, and the sample `before`

local notices = require('frontier.notices')

local SLOW_IN_A_ROW = 3
local STAGES = 4
local BLOCK, LEAST_SAMPLE, LARGEST_SAMPLE = 8, 2, 16
-- Of the long stages, in answers to each request of the full load. No one period fits both.
local LENGTHS, LEAST_LOAD = { [3] = 2, [4] = 4 }, 12
-- Samples are of logarithms, so that one very slow answer does not decide.
local TELLING_DIFFERENCE = math.log(1.5)
local STANDARD_ERRORS = 2
local SHORTEST_LATENCY, LONGEST_PAUSE = 0.02, 30
-- A verdict stands for so many answers to each request at a time, and longer if it is repeated.
local FIRST_TERM, LONGEST_TERM = 32, 256

local function is_slow(latency, usual)
  return latency > 2 * usual + 0.25
end

local function leases_of(host)
  local tiers = host.tiers
  return tiers[1] + tiers[2] + tiers[3] + tiers[4]
end

local function is_low(trial)
  return trial.stage % 2 == 0
end

-- For a host that has `overload`.
local function limit_of(host)
  local trial = host.overload.trial
  return trial and is_low(trial) and trial.low or host.overload.limit
end

local function new_sample()
  return { size = 0, mean = 0, squares = 0 }
end

local function add(sample, latency)
  local value = math.log(math.max(latency, SHORTEST_LATENCY))
  local deviation = value - sample.mean
  sample.size = sample.size + 1
  sample.mean = sample.mean + deviation / sample.size
  sample.squares = sample.squares + deviation * (value - sample.mean)
end

-- How much slower answers are at the full load than at the low one, if this stage is like `sample`.
local function difference_in(trial, sample)
  return (sample.mean - trial.before.mean) * (is_low(trial) and -1 or 1)
end

-- How much of the difference between its last two samples may be chance.
local function margin_in(trial)
  local sample, before = trial.sample, trial.before
  local variance = (sample.squares + before.squares) / (sample.size + before.size - 2)
  return STANDARD_ERRORS * math.sqrt(variance * (1 / sample.size + 1 / before.size))
end

-- This and the next return whether the answers follow the load, or nil if it is too soon to say.
local function begins_to_follow(trial)
  local sample = trial.sample
  if sample.size < LEAST_SAMPLE then
    return nil
  end
  local difference, margin = difference_in(trial, sample), margin_in(trial)
  if sample.size >= LARGEST_SAMPLE then
    return difference > TELLING_DIFFERENCE
  elseif difference + margin / 2 < TELLING_DIFFERENCE then
    return false
  elseif difference - margin > TELLING_DIFFERENCE and sample.size >= 2 * LEAST_SAMPLE then
    return true
  end
  return nil
end

-- One block of answers that clearly does not follow is enough to say no.
local function keeps_following(trial, latency)
  local block = trial.block
  add(block, latency)
  if block.size < BLOCK then
    return nil
  end
  trial.block = new_sample()
  local standard_error = math.sqrt(block.squares / (BLOCK - 1) / BLOCK)
  if difference_in(trial, block) + standard_error < TELLING_DIFFERENCE then
    return false
  elseif trial.sample.size >= LENGTHS[trial.stage] * math.max(trial.load, LEAST_LOAD) then
    return difference_in(trial, trial.sample) > math.max(TELLING_DIFFERENCE, margin_in(trial))
  end
  return nil
end

local function begin_trial(host)
  host.slow = 0
  host.overload = host.overload or { left = 0 }
  -- If the load has only just begun, the first answers are the quick ones.
  host.overload.trial = { stage = 1, load = 1, skip = leases_of(host), sample = new_sample() }
end

local function try_without_limit(host, state, concurrency)
  state.limit, state.level = nil, nil
  begin_trial(host)
  state.trial.skip = leases_of(host) + 4 * concurrency
end

-- A stage leaves out the answers to the last one's requests, and those from while its load builds.
local function next_stage(host, trial)
  trial.stage = trial.stage + 1
  trial.skip = leases_of(host) + (is_low(trial) and trial.low.concurrency or trial.load) - 1
  trial.before, trial.sample, trial.block = trial.sample, new_sample(), new_sample()
end

local function give_verdict(state, is_ours, level)
  local is_repeated = state.is_ours == is_ours
  state.term = is_repeated and math.min(2 * state.term, LONGEST_TERM) or FIRST_TERM
  state.left = state.term * math.max(state.trial.load, 4)
  state.is_ours, state.level, state.trial = is_ours, level, nil
end

local function acquit(host, state, level)
  if state.limit then -- That it need not be lower says nothing against it.
    state.level, state.trial = level, nil
    return
  end
  if state.is_ours then
    notices.add({ kind = 'recovered', name = host.name })
  end
  give_verdict(state, false, level)
end

local function convict(host, state, trial)
  local at_full, at_low = math.exp(trial.before.mean), math.exp(trial.sample.mean)
  -- By Little's law, so many at a time get as many answers a second with no waiting.
  local enough = math.min(math.ceil(trial.load * at_low / at_full - 0.25), trial.load - 1)
  local is_news = not state.is_ours or state.limit
  state.limit = trial.low
  state.limit.concurrency = math.max(enough, trial.low.concurrency)
  give_verdict(state, true, at_low)
  if is_news then
    local notice = {
      kind = 'overloaded', name = host.name, latency = at_full, latency_after = at_low,
      concurrency = state.limit.concurrency, delay = state.limit.pause,
    }
    notices.add(notice)
  end
  if not state.limit.pause and state.limit.concurrency > 1 and is_slow(at_low, host.usual) then
    begin_trial(host) -- Even that may be too much.
    state.level = nil
  end
end

local function end_first_stage(host, state, trial, concurrency)
  local level = math.exp(trial.sample.mean)
  local is_still_slow = is_slow(level, math.max(host.usual, state.level or 0))
  if is_still_slow and state.limit and state.level then
    try_without_limit(host, state, concurrency) -- The limit has not kept it quick.
  elseif is_still_slow then
    trial.low = { concurrency = math.max(math.floor(trial.load / 4), 1) }
    trial.low.pause = trial.load == 1 and math.min(level, LONGEST_PAUSE) or nil
    next_stage(host, trial)
  elseif state.is_ours and not state.limit then
    acquit(host, state, level)
  else
    state.trial = nil
  end
end

local function note_in_trial(host, state, latency, concurrency)
  local trial = state.trial
  if trial.skip > 0 then
    trial.skip = trial.skip - 1
    return
  end
  add(trial.sample, latency)
  if trial.stage == 1 then
    trial.load = math.max(trial.load, math.min(leases_of(host) + 1, concurrency))
    if trial.sample.size == BLOCK then
      end_first_stage(host, state, trial, concurrency)
    end
    return
  end
  local follows = (LENGTHS[trial.stage] and keeps_following or begins_to_follow)(trial, latency)
  if follows == false then
    local at_low = math.exp((is_low(trial) and trial.sample or trial.before).mean)
    host.usual = math.sqrt(host.usual * at_low)
    acquit(host, state, math.exp(math.max(trial.sample.mean, trial.before.mean)))
  elseif follows and trial.stage == STAGES then
    convict(host, state, trial)
  elseif follows then
    next_stage(host, trial)
  end
end

-- When a verdict has run out, a limit must prove itself anew.
local function count_down(host, state, concurrency)
  state.left = state.left - 1
  if state.left > 0 then
    return
  end
  state.level = nil
  if state.limit then
    try_without_limit(host, state, concurrency)
  end
end

-- `concurrency` is what the host gets now. Call once the request no longer counts among its leases.
local function note_answer(host, latency, concurrency)
  local state = host.overload
  -- At first, what the answer would have taken alone if all were our doing.
  local usual = host.usual or latency / (host.active + 1)
  host.usual = usual
  if state and state.trial then
    note_in_trial(host, state, latency, concurrency)
    return
  end
  if is_slow(latency, usual) then
    local is_excused = state and state.level and not is_slow(latency, state.level)
    host.slow = is_excused and 0 or host.slow + 1
  else
    host.slow = 0
    -- What is usual falls quickly and rises slowly.
    host.usual = usual + (latency - usual) * (latency < usual and 0.3 or 0.01)
  end
  if host.slow >= SLOW_IN_A_ROW then
    begin_trial(host)
  elseif state then
    count_down(host, state, concurrency)
  end
end

return { limit_of = limit_of, note_answer = note_answer }
