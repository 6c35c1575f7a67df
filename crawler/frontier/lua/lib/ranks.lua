-- The order of waiting URLs. A queue gives out its lowest rank first.

local partition = require('frontier.partition')

local min_score = partition.rules.min_score

-- The tiers. The strategy orders the first; the others follow it, each in the order of discovery.
local LINKED, LISTED, SITEMAP, DOUBTFUL = 0, 1, 2, 3
local TIER_STEP = 2 ^ 60
-- The rank of a URL that has its share of max_pages already. Only revisits are lower.
local BUDGETED = -1e300
-- One step of a request's `priority` outweighs any score.
local PRIORITY_STEP = 2 ^ 20

-- The cases are in the order in which their URLs are fetched.
local function rank_of(record)
  if record.ticket then
    -- A revisit: before all else, in the order in which they fell due.
    return BUDGETED * (2 - record.ticket / 2 ^ 48)
  elseif record.is_budgeted then
    -- A retry, or an asset of a fetched page: it is fetched even once max_pages is used up.
    return BUDGETED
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
  return not min_score or -rank >= min_score or (min_score == 0 and rank >= TIER_STEP)
end

return {
  LINKED = LINKED,
  LISTED = LISTED,
  SITEMAP = SITEMAP,
  DOUBTFUL = DOUBTFUL,
  TIER_STEP = TIER_STEP,
  BUDGETED = BUDGETED,
  of = rank_of,
  is_worth_fetching = is_worth_fetching,
}
