-- The order of waiting URLs. A queue gives out its lowest rank first.

local partition = require('frontier.partition')

local min_score, learns_groups = partition.rules.min_score, partition.rules.learns_groups

-- The tiers. The strategy orders the first; the others follow it, each in the order of discovery.
local LINKED, LISTED, SITEMAP, DOUBTFUL = 0, 1, 2, 3
local TIER_STEP = 2 ^ 60
-- The rank of a URL that has its share of max_pages already. Only revisits are lower.
local BUDGETED = -1e300
-- One step of a request's `priority` outweighs any score.
local PRIORITY_STEP = 2 ^ 20

-- Under the strategy `content`, a queue has a range of ranks for each slot of url_groups.lua, and
-- the ready hosts have one for each band of their claims to a request. Within a range, more cash
-- goes first. All lie between the priorities 0 and -1.
local RANGE, SLOTS, BANDS = 1024, 128, 256
local FIRST_BAND = 2 ^ 17
local FIRST_SLOT = FIRST_BAND + BANDS * RANGE
local BANDS_PER_OCTAVE, PAGES_OF_A_NEW_HOST = 4, 8

-- Close to the base-2 logarithm, and the same in any language.
local function octaves(number)
  local fraction, exponent = math.frexp(number)
  return exponent + 2 * fraction - 2
end

local function rank_in_range(cash)
  return cash > 0 and math.max(math.min(64 - octaves(cash), RANGE - 2), 0) or RANGE - 1
end

local function cash_part(rank)
  return rank % RANGE
end

local function is_grouped(rank)
  return learns_groups and rank >= FIRST_SLOT and rank < FIRST_SLOT + SLOTS * RANGE
end

-- The range of ranks that a URL stays in while its score rises: its group's slot, or one of these.
-- Nil for the few URLs that are in none.
local SCORED, ONLY_LISTED, ONLY_DOUBTFUL = -1, -2, -3

local function range_of(rank)
  if rank <= BUDGETED then
    return nil
  elseif rank < (learns_groups and FIRST_SLOT or TIER_STEP) then
    return SCORED
  elseif is_grouped(rank) then
    return math.floor((rank - FIRST_SLOT) / RANGE)
  end
  return rank == LISTED * TIER_STEP and ONLY_LISTED
    or rank == DOUBTFUL * TIER_STEP and ONLY_DOUBTFUL or nil
end

-- Of a range, as ZRANGEBYSCORE takes them.
local function bounds_of(range)
  if range >= 0 then
    local low = FIRST_SLOT + range * RANGE
    return string.format('%d', low), string.format('(%d', low + RANGE)
  elseif range == SCORED then
    return '(-1e300', string.format('(%d', learns_groups and FIRST_SLOT or TIER_STEP)
  end
  local rank = string.format('%d', (range == ONLY_LISTED and LISTED or DOUBTFUL) * TIER_STEP)
  return rank, rank
end

local function has_min_cash(rank)
  -- The slack is for what a rank loses to rounding.
  return not min_score or min_score <= 0 or cash_part(rank) <= rank_in_range(min_score) + 1e-9
end

-- Hosts get requests in proportion to the root of the value of their next URLs, so that one which
-- has only lists to read is not starved.
local function of_host(value, pages, in_range)
  local claim = (pages + PAGES_OF_A_NEW_HOST) / math.sqrt(math.max(value, 0.001))
  local band = math.min(math.floor(BANDS_PER_OCTAVE * octaves(claim)), BANDS - 1)
  return FIRST_BAND + band * RANGE + in_range
end

-- The cases are in the order in which their URLs are fetched.
local function rank_of(record)
  if record.ticket then
    -- A revisit: before all else, in the order in which they fell due.
    return BUDGETED * (2 - record.ticket / 2 ^ 48)
  elseif record.is_budgeted then
    -- A retry, or an asset of a fetched page: it is fetched even once max_pages is used up.
    return BUDGETED
  elseif record.group and record.tier <= LISTED and record.priority == 0 then
    -- When its group is chosen, by its cash.
    return FIRST_SLOT + record.group % SLOTS * RANGE + rank_in_range(record.score)
  elseif record.tier == LINKED then
    -- A seed or a link: by its request's priority, then by the strategy's score.
    return -(record.score + record.priority * PRIORITY_STEP)
  else
    -- Listed in a sitemap, a sitemap itself, or in a suspected trap: tier by tier, with no score.
    return record.tier * TIER_STEP
  end
end

-- Whether it passes min_score. The URLs of a lower tier have no score, and pass only one of 0.
local function is_worth_fetching(rank)
  if not min_score or -rank >= min_score or (min_score == 0 and rank >= TIER_STEP) then
    return true
  end
  -- A host is in a band only for a URL that passes.
  return learns_groups and rank >= FIRST_BAND and rank < FIRST_SLOT
end

return {
  LINKED = LINKED,
  LISTED = LISTED,
  SITEMAP = SITEMAP,
  DOUBTFUL = DOUBTFUL,
  TIER_STEP = TIER_STEP,
  BUDGETED = BUDGETED,
  SLOTS = SLOTS,
  SITEMAP_RANK = '2305843009213693952', -- SITEMAP * TIER_STEP, as Redis takes it.
  of = rank_of,
  of_host = of_host,
  cash_part = cash_part,
  is_grouped = is_grouped,
  range_of = range_of,
  bounds_of = bounds_of,
  has_min_cash = has_min_cash,
  is_worth_fetching = is_worth_fetching,
}
