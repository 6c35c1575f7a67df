-- Under the strategy `content`: which of a host's groups goes next, and how the host ranks by it.
-- replay/host_groups.py makes the same choice.
--
-- It keeps these fields of a host:
--
--   dry_run       its fetches since the last that gave new content
--   head_start    its site's pages before its own first
--   sitemap_due   at how many pages it reads a sitemap whose URLs it does not need
--   vigour        'fertile' or 'dry' while it has work

local budget = require('frontier.budget')
local group_values = require('frontier.group_values')
local members = require('frontier.members')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')
local sites = require('frontier.sites')
local url_groups = require('frontier.url_groups')

local rules, counters = partition.rules, partition.counters

-- Groups within this share of the best value are equally promising. The one with the most
-- important URL goes next; but at every few pages, the one that has waited longest.
local AS_PROMISING, TURN = 0.85, 4
local SITEMAP_VALUE, FIRST_SITEMAP_DUE = 0.5, 25
-- A host has run dry after so many fetches with no new content, if no group promises more.
local DRY_RUN, DRY_VALUE = 50, 0.25
-- On a tight budget, a host waits for a page under way that is worth this much more than its next.
local WORTH_A_WAIT = 1.2
-- It also has few pages under way while it is new, and no group has reached this value.
local SURE_VALUE, MOST_GUESSES, PAGES_WHILE_NEW = 0.5, 4, 200

local function groups_of(host)
  local groups = url_groups.current(host.name)
  if groups.needs_review then
    url_groups.review(groups)
    groups.needs_review = false
  end
  return groups
end

local function is_listed(group)
  return group.place:sub(1, 8) == 'sitemap '
end

-- Of its next URL; -1 if it has none to offer.
local function value_of_next(group)
  if group.waiting == 0 or not ranks.has_min_cash(group.head) then
    return -1
  end
  -- Few requests are staked on a group until its first have been answered.
  local is_overdrawn = group.tried < 4 and group.pending >= 1 + 2 * group.tried
  return (is_overdrawn and 0.4 or 1) * group_values.value_of(group)
end

-- The `best` value of a next URL, the best `under_way`, and the groups that are `promising`.
-- A claim asks several times for each lease, so only what has changed is worked out again.
local function appraise(groups)
  if groups.appraisal then
    return groups.appraisal
  end
  local values, best, under_way, promising = groups.values, -1, 0, {}
  for slot = 1, #groups do
    local group = groups[slot]
    local value = values[slot] or value_of_next(group)
    values[slot] = value
    if value > best then
      best = value
    end
    if group.pending > 0 then
      under_way = math.max(under_way, group_values.value_of(group))
    end
  end
  local least = AS_PROMISING * best
  for slot = 1, #groups do
    if values[slot] >= least then
      promising[#promising + 1] = groups[slot]
    end
  end
  best = best >= 0 and best or nil
  groups.appraisal = { best = best, under_way = under_way, promising = promising }
  return groups.appraisal
end

local function goes_before(a, b, by_turn)
  if by_turn and a.served_at ~= b.served_at then
    return a.served_at < b.served_at
  end
  local cash_a, cash_b = ranks.cash_part(a.head), ranks.cash_part(b.head)
  if cash_a ~= cash_b then
    return cash_a < cash_b
  end
  return a.head_number < b.head_number
end

local function best_group(appraisal, pages)
  local promising, by_turn = appraisal.promising, pages % TURN == 0
  if not appraisal.chosen or appraisal.by_turn ~= by_turn then
    local chosen = promising[1]
    for i = 2, #promising do
      if goes_before(promising[i], chosen, by_turn) then
        chosen = promising[i]
      end
    end
    appraisal.chosen, appraisal.by_turn = chosen, by_turn
  end
  return appraisal.chosen
end

local function has_listed(groups)
  for _, group in ipairs(groups) do
    if group.waiting > 0 and is_listed(group) then
      return true
    end
  end
  return false
end

-- One at a time: when links promise little and no listed URL waits, or else ever more seldom.
local function due_sitemap(host, groups, best)
  if host.tiers[ranks.SITEMAP + 1] > 0 or (rules.min_score or 0) ~= 0 then
    return nil
  end
  local is_poor = best < SITEMAP_VALUE
  local is_late = host.paid >= (host.sitemap_due or FIRST_SITEMAP_DUE)
  local sitemap = (is_poor or is_late) and url_groups.first_sitemap(host.name)
  if sitemap and ((is_poor and is_late) or not has_listed(groups)) then
    return sitemap
  end
  return nil
end

local function is_budget_tight(host)
  local reach = 10 * counters.waiting
  return (rules.max_pages and rules.max_pages / rules.partitions - counters.paid < reach)
    or (rules.max_host_pages and rules.max_host_pages - budget.used_by(host) < reach)
end

-- For a host that has grouped URLs and none before them. Returns nil if none may be fetched, or:
--   group or sitemap   from where its next URL comes; that sitemap's member
--   number, rank       by which the host is filed
--   waits              whether a page under way is likely to bring something much better
local function choose(host)
  local groups = groups_of(host)
  local appraisal = appraise(groups)
  local best, under_way = appraisal.best, appraisal.under_way
  if not best then
    return nil
  end
  local choice, cash_part = { sitemap = due_sitemap(host, groups, math.max(best, under_way)) }, 0
  if choice.sitemap then
    best, choice.number = math.max(best, SITEMAP_VALUE), members.number_in(choice.sitemap)
  else
    choice.group = best_group(appraisal, host.paid)
    choice.number, cash_part = choice.group.head_number, ranks.cash_part(choice.group.head)
  end
  if host.tiers[ranks.SITEMAP + 1] > 0 then
    under_way = math.max(under_way, SITEMAP_VALUE)
  end
  -- So a site gains nothing by spreading over subdomains.
  local head_start = host.head_start or (host.groups and sites.of(host).pages) or 0
  choice.rank = ranks.of_host(best, host.paid + head_start, cash_part)
  local has_guessed_enough = best < SURE_VALUE and host.paid < PAGES_WHILE_NEW
    and host.tiers[ranks.LINKED + 1] + host.tiers[ranks.LISTED + 1] >= MOST_GUESSES
  choice.waits = (under_way > WORTH_A_WAIT * best or has_guessed_enough) and is_budget_tight(host)
  return choice
end

-- The member that `choice` stands for.
local function take(host, choice)
  if choice.sitemap then
    host.sitemap_due = 2 * host.paid + FIRST_SITEMAP_DUE
    return choice.sitemap
  end
  return (url_groups.first_in(host.name, choice.group.id % ranks.SLOTS))
end

-- That of the least promising group.
local function worst_slot(host)
  local worst, worst_value
  for slot, group in ipairs(groups_of(host)) do
    local value = group.waiting > 0 and group_values.value_of(group)
    if value and (not worst or value < worst_value) then
      worst, worst_value = slot, value
    end
  end
  return worst
end

local function is_dry(host)
  if (host.dry_run or 0) < DRY_RUN then
    return false
  end
  local best = appraise(groups_of(host)).best or 0
  return best < DRY_VALUE and not url_groups.first_sitemap(host.name)
end

-- Counts the host among the fertile or the dry ones, and brings its groups up to date.
local function save(host, has_work)
  groups_of(host)
  local vigour = has_work and (is_dry(host) and 'dry' or 'fertile') or nil
  if vigour ~= host.vigour then
    if host.vigour then
      partition.count(host.vigour .. '_hosts', -1)
    end
    if vigour then
      partition.count(vigour .. '_hosts')
    end
    host.vigour = vigour
  end
end

return { choose = choose, take = take, worst_slot = worst_slot, is_dry = is_dry, save = save }
