-- Under the strategy `content`: what a fetch has given, and what its group learns from that.

local group_values = require('frontier.group_values')
local partition = require('frontier.partition')
local sites = require('frontier.sites')
local url_groups = require('frontier.url_groups')

-- The least reward of a page that counts as new content.
local NEW_CONTENT = 0.4
-- A group is on trial for so many requests. After that, its priors move it little.
local TRIAL = 8

-- The groups of the URLs that the present commit has added, one entry a URL.
local found = {}

local function note_found(group)
  found[#found + 1] = group
end

local function begin()
  found = {}
end

local function reward_of(site, page_sample)
  local weights, new, total = page_sample.weights, 0, 0
  for _, weight in ipairs(weights) do
    total = total + weight
  end
  for _, i in ipairs(sites.sift(site, 'lines', page_sample.marks, page_sample.is_original)) do
    new = new + weights[i]
  end
  return page_sample.worth * group_values.reward_for(new, total)
end

-- What the URLs that a page of `group` has added promise.
local function lead_of(host, groups, group)
  local own, lead = {}, 0
  for i, target in ipairs(found) do
    if target ~= found[i - 1] and url_groups.find(host.name, target.id) == target then
      own[#own + 1] = target
      url_groups.set_source(groups, target, target.requests < TRIAL and group.id or 0)
    end
  end
  if groups.needs_review and #own > 0 then
    url_groups.review(groups, own)
  end
  for _, target in ipairs(found) do
    lead = lead + group_values.promise_of(target, group)
  end
  return lead
end

local function teach(host, group, reward)
  local groups = url_groups.load(host.name)
  local source = group.requests < TRIAL and url_groups.source_of(host.name, group)
  if source and source ~= group then
    group_values.credit_source(source, group, reward)
    url_groups.note_change(groups, source)
  end
  group_values.learn(group, reward, lead_of(host, groups, group))
  url_groups.note_change(groups, group)
  group.requests = group.requests + 1
  group.finds = group.finds + (reward >= NEW_CONTENT and 1 or 0)
  groups.needs_review = groups.needs_review or group.requests <= TRIAL or group.requests % 8 == 0
end

local function count_request(host, site, is_content)
  partition.count('appraised')
  partition.count('new_content', is_content and 1 or 0)
  host.head_start = host.head_start or site.pages
  host.dry_run = is_content and 0 or (host.dry_run or 0) + 1
  site.pages, site.dry_run = site.pages + 1, is_content and 0 or site.dry_run + 1
  site.has_changed = true
end

-- Call once its links have been added.
local function credit(host, record, outcome)
  local site = sites.of(host)
  local reward = outcome.sample and reward_of(site, outcome.sample) or 0
  if outcome.seen_ago then
    count_request(host, site, reward >= NEW_CONTENT)
  end
  local group = url_groups.find(host.name, record.group)
  if group then
    teach(host, group, reward)
  end
end

return { begin = begin, note_found = note_found, credit = credit }
