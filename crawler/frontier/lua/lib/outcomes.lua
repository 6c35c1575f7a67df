-- Ends leases: records each outcome and adds or re-scores its links. An outcome whose lease has
-- gone, to an earlier try of this script or to another worker, changes nothing.

local UrlState = require('frontier.url_state')
local barred = require('frontier.barred')
local budget = require('frontier.budget')
local cash = require('frontier.cash')
local cookies = require('frontier.cookies')
local entries = require('frontier.entries')
local graph = require('frontier.graph')
local handovers = require('frontier.handovers')
local hosts = require('frontier.hosts')
local leases = require('frontier.leases')
local links = require('frontier.links')
local lost = require('frontier.lost')
local outbox = require('frontier.outbox')
local pace = require('frontier.pace')
local partition = require('frontier.partition')
local politeness = require('frontier.politeness')
local queues = require('frontier.queues')
local ranks = require('frontier.ranks')
local records = require('frontier.records')
local revisits = require('frontier.revisits')
local rewards = require('frontier.rewards')
local sitemap_hosts = require('frontier.sitemap_hosts')
local traps = require('frontier.traps')
local walls = require('frontier.walls')

local prefix, rules, count = partition.prefix, partition.rules, partition.count

-- Returns the sum of the link scores that it has passed on.
local function route_links(record, lease, outcome)
  local trap, tier = traps.judge(outcome, lease)
  for index, link_group in pairs(outcome.link_groups) do
    outcome.links[index + 1][4] = link_group
  end
  local is_repeated = lease.is_revisit or lease.is_refetch
  local hands_down = trap or outcome.handed_down or outcome.off_topic_hops or is_repeated

  local function completed(extra)
    if hands_down then
      extra = extra or {}
      extra.trap = trap
      extra.tier = tier
      extra.handed_down = outcome.handed_down
      extra.off_topic_hops = outcome.off_topic_hops
      extra.is_repeated = is_repeated
    end
    return extra
  end

  local shared_extra = completed(outcome.shared_extra)
  local step = outcome.is_redirect and 0 or 1
  local passed = 0
  for i, url in ipairs(outcome.links) do
    local own_extra, link_score = outcome.extras[i - 1], outcome.link_scores[i]
    local extra = own_extra and completed(own_extra) or shared_extra
    local is_seeds_refresh = own_extra and own_extra.seed
    links.route(url, link_score, is_seeds_refresh and 0 or record.depth + step, extra)
    if link_score > 0 then
      passed = passed + link_score
    end
  end
  return passed
end

-- The page spends what it had when it was leased. What has arrived since then stays with it.
local function spend_cash(record, lease, outcome, passed)
  local spent = math.max(lease.score, 0)
  if outcome.is_unchanged and not (outcome.is_redirect or outcome.row) then
    -- It has not been read, so its links are those in the graph.
    local targets = graph.targets_of(record.key)
    local share, extra = cash.DAMPING * spent / #targets, { role = 'cash' }
    for _, key in ipairs(targets) do
      links.route({ key }, share, 0, extra)
      passed = passed + share
    end
  end
  record.score = math.max(record.score - spent, 0)
  record.history = record.history + spent
  count('virtual_cash', spent - passed)
end

local function pass_on(record, lease, outcome)
  local passed = route_links(record, lease, outcome)
  if outcome.row then
    graph.write_row(record.key, outcome.row)
  end
  if rules.merge == 'cash' then
    spend_cash(record, lease, outcome, passed)
  end
end

local function settle_budget(record, host, lease, outcome)
  budget.end_pending()
  -- Skipped, or rewritten by a middleware, before any request was sent.
  local is_unsent = (outcome.result == 'skipped' or outcome.is_redirect) and not outcome.seen_ago
  if is_unsent and record.tries == 0 and not (lease.is_free or lease.is_refetch) then
    budget.refund(host)
  end
end

-- The URL's entry, if it is or is to be scheduled for revisits.
local function entry_to_schedule(record, lease, outcome)
  if outcome.seen or (rules.recrawl and outcome.result == 'failed') then
    return entries.read(record)
  elseif lease.is_free then
    local entry = entries.read(record)
    return entry.recrawl_entry and entry
  end
  return nil
end

local function mark_done(record, outcome, is_scheduled)
  records.move(record, UrlState.DONE)
  if not is_scheduled then
    entries.erase(record)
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
end

local function mark_skipped(record, origin, outcome, is_scheduled)
  records.move(record, UrlState.SKIPPED)
  redis.call('HINCRBY', prefix .. 'drops', outcome.reason, 1)
  if outcome.reason == 'blocked' then
    redis.call('HSET', prefix .. 'blocked', record.key, outcome.reason)
  elseif outcome.reason == barred.REASON and not is_scheduled then
    barred.add(record, origin and origin.robots_until or partition.now)
  end
end

local function mark_failed(record, outcome)
  records.move(record, UrlState.FAILED)
  redis.call('HSET', prefix .. 'failed', record.key, outcome.reason)
  redis.call('HINCRBY', prefix .. 'failures', outcome.reason, 1)
end

-- For a URL that is done, failed or skipped.
local function finish(record, host, origin, lease, outcome)
  if record.is_budgeted then
    settle_budget(record, host, lease, outcome)
  end
  count('failures', outcome.result == 'failed' and 1 or 0)
  count('ended', outcome.result == 'skipped' and 0 or 1)
  if record.ticket then
    cash.pay_income(record, record.ticket / 1000)
    record.ticket = nil
  end
  record.tier = ranks.LINKED
  record.priority, record.tries, record.crashes = 0, 0, 0

  local entry = entry_to_schedule(record, lease, outcome)
  local is_scheduled = entry ~= nil
  if is_scheduled then
    revisits.reschedule(record, entry, host, outcome)
  end
  -- A page that was there before stands, unless its server says that it has gone.
  local stands = lease.is_revisit and entry.recrawl_entry.rate
  if not stands or (outcome.result == 'done' and not outcome.is_unchanged) then
    record.location = outcome.location
  end
  -- A failed URL keeps its share, for when it is revived.
  record.is_budgeted = record.is_budgeted and outcome.result == 'failed' and not stands
  if stands then
    records.move(record, UrlState.DONE)
  elseif outcome.result == 'done' then
    mark_done(record, outcome, is_scheduled)
  elseif outcome.result == 'skipped' then
    mark_skipped(record, origin, outcome, is_scheduled)
  else
    mark_failed(record, outcome)
  end
end

local function retry(record, outcome)
  if outcome.payload or outcome.page_state then
    local entry = entries.read(record)
    entry.payload = outcome.payload or entry.payload
    if outcome.page_state then
      entry.recrawl_entry.page_state = outcome.page_state
    end
    entries.write(record, entry)
  end
  record.tries = record.tries + 1
  queues.defer(record, partition.now + politeness.back_off(record.tries))
end

local function learn_about_host(host, origin, lease, outcome)
  pace.learn(host, lease, outcome)
  if origin and outcome.fetch_status then
    politeness.note_fetch(host, origin, outcome.fetch_status, lease.task == 'fetch')
  end
  if outcome.robots then
    politeness.note_robots(host, origin, lease.origin, outcome.robots)
  end
  if outcome.seen_ago then
    pace.note_request(host, lease, outcome.seen_ago)
  end
  if outcome.cookies[1] then
    cookies.keep(outcome.cookies)
  end
end

local function add_embeds(record, host, lease, outcome)
  local owner_name = lease.task ~= 'robots' and host.client or host.name
  for _, embed in ipairs(outcome.embeds) do
    local url, extra = embed[1], embed[2]
    links.route(url, 0, record.depth, extra)
    if extra.role == 'sitemap' and outbox.is_own(url[1]) then
      sitemap_hosts.note_named(hosts.load(url[2]), owner_name)
    end
  end
  if outcome.is_sitemap and host.client then
    sitemap_hosts.note_read(host, hosts.peek(host.client), #outcome.links)
  end
end

local function apply(outcome, lease)
  local record = records.find(outcome.key)
  local host = leases.close(outcome.key, lease)
  local origin = politeness.origin_of(host, lease.origin)
  local is_walled = origin and outcome.host_answer
    and walls.note(host, origin, record, lease, outcome)
  if not lease.has_left then
    learn_about_host(host, origin, lease, outcome)
  end
  if record.is_refetch then
    lost.discount(record, lease, outcome)
  end
  add_embeds(record, host, lease, outcome)
  for rule, dropped in pairs(outcome.drops) do
    redis.call('HINCRBY', prefix .. 'drops', rule, dropped)
  end

  if outcome.handover then
    handovers.note(record, host, lease, outcome)
  end

  if outcome.handover and outcome.handover.seconds > 0 then
    queues.defer(record, partition.now + outcome.handover.seconds)
  elseif outcome.result == 'released' then
    queues.enqueue(record, host.name)
  elseif outcome.result == 'retry' then
    retry(record, outcome)
  else
    finish(record, host, origin, lease, outcome)
    rewards.begin()
    if outcome.result == 'done' or #outcome.links > 0 or outcome.row then
      pass_on(record, lease, outcome)
    end
    if rules.learns_groups and not (lease.is_free or lease.is_refetch) then
      rewards.credit(host, record, outcome)
    end
  end
  if is_walled then
    walls.take_back(host, origin, outcome.host_answer.signature)
  end
end

-- A slow callback or pipeline holds up its own page, and no other.
local function note_left(request_sent, lease, host)
  local origin = politeness.origin_of(host, lease.origin)
  leases.leave(request_sent.key, lease, host)
  learn_about_host(host, origin, lease, {
    key = request_sent.key,
    fetch_status = request_sent.fetch_status,
    seen_ago = request_sent.seen_ago,
    cookies = request_sent.cookies,
  })
end

-- The server has the request, so the next may follow before it answers.
local function note_sent(request_sent, lease)
  local host = hosts.load(lease.host)
  if request_sent.fetch_status then
    note_left(request_sent, lease, host)
    return
  end
  if leases.open_gates(request_sent.key, lease, host) then
    pace.note_request(host, lease, request_sent.seen_ago)
  end
  if request_sent.is_answered then
    leases.note_answer(request_sent.key, lease, host)
  end
end

-- Returns how many of the outcomes' leases were still held.
local function commit(outcomes, requests_sent)
  for _, request_sent in ipairs(requests_sent) do
    local lease = leases.find(request_sent.key, request_sent.token)
    if lease and not lease.has_left then
      note_sent(request_sent, lease)
    end
    if lease and request_sent.is_buffered then
      lease.is_buffered = true
      leases.save(request_sent.key, lease)
    end
  end
  local accepted = 0
  for _, outcome in ipairs(outcomes) do
    local lease = leases.find(outcome.key, outcome.token)
    if lease then
      apply(outcome, lease)
      accepted = accepted + 1
    end
  end
  -- Here too, so that a single pass cannot end between two slices of them.
  if rules.recrawl and accepted > 0 then
    barred.retry_due()
  end
  return accepted
end

return { commit = commit }
