-- Ends leases: records each outcome and adds or re-scores its links. An outcome whose lease has
-- gone, to an earlier try of this script or to another worker, changes nothing.

local function pass_on(record, lease, outcome)
  local step, urls, extras = outcome.is_redirect and 0 or 1, outcome.links, outcome.extras
  local passed, trap, tier = 0, judge_page(outcome, lease.trap, lease.tier)
  for i, url in ipairs(urls) do
    local extra = extras[i - 1] or outcome.shared_extra
    if trap or outcome.handed_down or outcome.strays or lease.is_revisit then
      extra = extra or {}
      extra.is_repeated = lease.is_revisit
      extra.trap, extra.tier = trap, tier
      extra.handed_down, extra.strays = outcome.handed_down, outcome.strays
    end
    offer_url(url, outcome.offers[i], record.depth + step, extra)
    passed = passed + math.max(outcome.offers[i], 0)
  end
  if outcome.row then
    redis.call('HSET', prefix .. 'graph', record.key, outcome.row)
  end
  if rules.merge == 'cash' then
    -- What arrived during the fetch stays with the page.
    local spent = math.max(lease.score, 0)
    local targets = outcome.is_unchanged and not outcome.is_redirect and read_row(record.key) or {}
    for _, key in ipairs(targets) do
      offer_url({ key }, DAMPING * spent / #targets, 0, { role = 'cash' })
      passed = passed + DAMPING * spent / #targets
    end
    record.score, record.history = math.max(record.score - spent, 0), record.history + spent
    count('virtual_cash', spent - passed)
  end
end

local function finish(record, host, lease, outcome)
  if record.paid then
    count('owed', -1)
    -- Skipped, or rewritten by a middleware, before any request was sent.
    local unsent = (outcome.result == 'skipped' or outcome.is_redirect) and not outcome.seen_ago
    if unsent and record.tries == 0 and not lease.is_free then
      count('paid', -1)
      host.paid = host.paid - 1
    end
  end
  count('failures', outcome.result == 'failed' and 1 or 0)
  count('ended', outcome.result == 'skipped' and 0 or 1)
  if record.ticket then
    pay_income(record, record.ticket / 1000)
  end
  record.tier, record.priority, record.tries, record.crashes, record.ticket = LINKED, 0, 0, 0, nil
  local entry = (lease.is_free or outcome.seen or (recrawl and outcome.result == 'failed')) and read_entry(record)
  local is_watched = entry and (entry.watch or outcome.seen or (recrawl and outcome.result == 'failed'))
  if is_watched then
    reschedule(record, entry, host, outcome)
  end
  -- A page that was there before stands, unless its server says that it has gone.
  local stands = lease.is_revisit and entry.watch.rate
  record.paid = record.paid and outcome.result == 'failed' and not stands
  if stands then
    move_record(record, DONE)
  elseif outcome.result == 'done' then
    move_record(record, DONE)
    if not is_watched then
      write_entry(record, nil)
      count('unwatched', outcome.is_second_visit and 0 or 1)
    end
    count('signposts', (outcome.is_redirect or outcome.is_sitemap) and 1 or 0)
    if outcome.is_on_topic ~= nil then
      count('judged')
      count('on_topic', outcome.is_on_topic and 1 or 0)
    end
    if outcome.junk then
      redis.call('HINCRBY', prefix .. 'junk', outcome.junk, 1)
    end
  elseif outcome.result == 'skipped' then
    move_record(record, SKIPPED)
    redis.call('HINCRBY', prefix .. 'drops', outcome.reason, 1)
    if outcome.reason == 'blocked' then
      redis.call('HSET', prefix .. 'blocked', record.key, outcome.reason)
    elseif outcome.reason == BARRED and not is_watched then
      local origin = origin_of(host, lease.origin)
      redis.call('ZADD', prefix .. 'barred', origin and origin.robots_until or now, record.key)
    end
  else
    move_record(record, FAILED)
    redis.call('HSET', prefix .. 'failed', record.key, outcome.reason)
    redis.call('HINCRBY', prefix .. 'failures', outcome.reason, 1)
  end
end

local function apply(outcome, lease)
  local record, host = find_record(outcome.key), end_lease(outcome.key, lease)
  local origin = origin_of(host, lease.origin)
  host.groups = outcome.groups or host.groups
  if origin and outcome.contact then
    note_contact(host, origin, outcome.contact, lease.task == 'fetch')
  end
  if outcome.robots then
    note_robots(origin, lease.origin, outcome.robots)
  end
  if outcome.seen_ago then
    mark_seen(host, outcome.seen_ago)
  end

  for _, cookie in ipairs(outcome.cookies) do
    keep_cookie(cookie)
  end
  for _, aside in ipairs(outcome.asides) do
    offer_url(aside[1], 0, record.depth, aside[2])
  end
  for rule, dropped in pairs(outcome.drops) do
    redis.call('HINCRBY', prefix .. 'drops', rule, dropped)
  end

  if outcome.result == 'returned' then
    enqueue(record, host.name)
  elseif outcome.result == 'retry' then
    if outcome.payload then
      local entry = read_entry(record)
      entry.payload = outcome.payload
      write_entry(record, entry)
    end
    record.tries = record.tries + 1
    defer(record, now + back_off(record.tries))
  else
    finish(record, host, lease, outcome)
    if outcome.result == 'done' or #outcome.links > 0 then
      pass_on(record, lease, outcome)
    end
  end
end

-- A sighting says that the server has a request, so that the next may follow before it answers.
local function commit(outcomes, sightings)
  for _, sighting in ipairs(sightings) do
    local lease = find_lease(sighting.key, sighting.token)
    local host = lease and load_host(lease.host)
    if host and host.gate == sighting.key then
      host.gate = nil
      mark_seen(host, sighting.seen_ago)
    end
    if host and sighting.is_answered then
      give_up_slot(sighting.key, lease, host)
    end
  end
  local accepted = 0
  for _, outcome in ipairs(outcomes) do
    local lease = find_lease(outcome.key, outcome.token)
    if lease then
      apply(outcome, lease)
      accepted = accepted + 1
    end
  end
  -- Here too, so that a single pass cannot end between two slices of them.
  if recrawl and accepted > 0 then
    retry_barred()
  end
  return accepted
end
