-- What a group of URLs is worth, from what its pages have given: see url_groups.lua for its fields.
-- replay/group_values.py has the same arithmetic.

-- Before any evidence: the reward of a page, and what it earns for its links.
local PRIOR, LEAD_PRIOR = 0.6, 0.3
-- A group that has the same shape speaks for a group with up to this many pages. One that has the
-- same place counts less.
local MOST_FOR_KIN, PLACE_WEIGHT = 3, 0.5
-- A page that leads to content is worth this much of one that is content.
local LEAD_WORTH = 0.6
-- Each page fades the evidence of those before it.
local KEPT = 0.9

-- The reward that its next page can be expected to earn.
local function estimate(group)
  return (group.content + group.prior) / (group.tried + 1)
end

local function value_of(group)
  local content = estimate(group)
  if group.tried < 2 then
    -- There is less to gain by trying a group of few URLs.
    content = content * (1 - 0.4 / math.max(group.waiting + group.pending + group.tried, 1))
  end
  local leads = (group.leads + group.lead_prior) / (group.tried + 1)
  return (content + (1 - content) * LEAD_WORTH * leads) * group.appeal
end

local function add_to_kin(sum, group, share)
  sum.tried = sum.tried + share * group.tried
  sum.content = sum.content + share * group.content
  sum.leads = sum.leads + share * group.leads
end

-- Gives `some` of the groups their priors from those that are like them. Returns the changed ones.
local function review(groups, some)
  local shapes, places = {}, {}
  for i = 1, #some do
    local group = some[i]
    shapes[group.shape] = shapes[group.shape] or { tried = 0, content = 0, leads = 0 }
    places[group.place] = places[group.place] or { tried = 0, content = 0, leads = 0 }
  end
  for slot = 1, #groups do
    local group = groups[slot]
    local shape, place, tried = shapes[group.shape], places[group.place], group.tried
    local share = tried > MOST_FOR_KIN and MOST_FOR_KIN / tried or 1
    if shape then
      add_to_kin(shape, group, share)
    end
    if place then
      add_to_kin(place, group, share)
    end
  end
  local changed = {}
  for i = 1, #some do
    local group = some[i]
    local shape, place = shapes[group.shape], places[group.place]
    local tried = shape.tried + PLACE_WEIGHT * place.tried + 1
    local prior = (shape.content + PLACE_WEIGHT * place.content + PRIOR) / tried
    local lead_prior = (shape.leads + PLACE_WEIGHT * place.leads + LEAD_PRIOR) / tried
    if prior ~= group.prior or lead_prior ~= group.lead_prior then
      group.prior, group.lead_prior = prior, lead_prior
      changed[#changed + 1] = group
    end
  end
  return changed
end

-- From 0 to 1, for a page whose sample stands for `total` bytes, of which `new` were not seen.
local function reward_for(new, total)
  if new == 0 then
    return 0
  end
  local novelty = math.min(new / (new + 80) * math.sqrt(new / total) / 0.4, 1)
  return novelty * (0.7 + 0.3 * math.min(new / 1000, 1))
end

-- What one new URL of `target` adds to the lead of a page of `source`.
local function promise_of(target, source)
  local promise = estimate(target) * math.min(target.appeal / source.appeal, 1)
  return promise * promise
end

-- A page of `source` was credited with what `group` then promised. It gets what that fell short by.
local function credit_source(source, group, reward)
  source.leads = math.min(source.leads + math.max(reward - estimate(group), 0), source.tried)
end

local function learn(group, reward, lead)
  group.tried = KEPT * group.tried + 1
  group.content = KEPT * group.content + reward
  group.leads = KEPT * group.leads + lead / (lead + 1)
end

return {
  value_of = value_of,
  review = review,
  reward_for = reward_for,
  promise_of = promise_of,
  credit_source = credit_source,
  learn = learn,
}
