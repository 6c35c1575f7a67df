-- Adds URLs, and re-scores those that are known.
--
-- A `url` is {key, host, href}, to which outcomes.lua may add a LinkGroup. An `extra` is an Extra
-- (see messages.py), to which it adds what all links of a page have in common.

local UrlState = require('frontier.url_state')
local budget = require('frontier.budget')
local cash = require('frontier.cash')
local download_slots = require('frontier.download_slots')
local dropped = require('frontier.dropped')
local entries = require('frontier.entries')
local graph = require('frontier.graph')
local host_queues = require('frontier.host_queues')
local hosts = require('frontier.hosts')
local lost = require('frontier.lost')
local outbox = require('frontier.outbox')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local ranks = require('frontier.ranks')
local records = require('frontier.records')
local revisits = require('frontier.revisits')
local rewards = require('frontier.rewards')
local url_groups = require('frontier.url_groups')

local rules = partition.rules
-- Every link comes this way.
local QUEUED, LEASED, DONE, LOST = UrlState.QUEUED, UrlState.LEASED, UrlState.DONE, UrlState.LOST
local LINKED = ranks.LINKED

local MERGES = { max = math.max, sum = function(a, b) return a + b end, cash = cash.add }
local TIER_OF_ROLE = { listed = ranks.LISTED, sitemap = ranks.SITEMAP }
local NO_EXTRA = {}
-- A URL that is fetched twice has a second key, whose last byte differs in one of these bits.
local AS_SITEMAP, SECOND_VISIT = 1, 2

local merge = MERGES[rules.merge]

local function twin_of(url, bit_to_flip)
  local key = url[1]
  return { key:sub(1, -2) .. string.char(bit.bxor(key:byte(-1), bit_to_flip)), unpack(url, 2) }
end

local function add_new(url, link_score, depth, extra, tier)
  local key, host, href = url[1], url[2], url[3]
  local entry = {
    host = host,
    href = href,
    redirect_chain = extra.redirect_chain,
    seed = extra.seed,
    payload = extra.payload,
    trap = extra.trap,
    role = extra.role ~= 'listed' and extra.role or nil,
    is_one_of_many = host_queues.is_long(host),
  }
  if extra.slot then
    entry.slot = extra.slot
    hosts.give_slots(hosts.load(host))
  end
  local record = records.create(key, entry, depth, link_score)
  record.tier = tier
  record.priority = extra.priority or 0
  record.history = extra.handed_down or 0
  record.off_topic_hops = extra.off_topic_hops or 0
  -- Seeds, and where they redirect to, go before all groups.
  if rules.learns_groups and depth > 0 and not entry.role then
    local group = url_groups.admit(host, url[4])
    record.group = group.id
    rewards.note_found(group)
    hosts.load(host) -- So that its groups are saved.
  end
  if extra.role == 'asset' then
    budget.admit(record) -- Its page's share covers it.
  end
  if queues.is_too_deep(record) then
    queues.hold(record)
  else
    queues.enqueue(record, host)
  end
end

local function rerank(record, host_name, score, tier)
  record.score, record.tier = score, tier
  records.touch(record)
  if record.state == QUEUED then
    queues.enqueue(record, host_name or entries.read(record).host)
  elseif download_slots and record.state == UrlState.LATER then
    download_slots.rerank(record)
  end
end

-- As `rerank`, for the usual link, which only adds to a score.
local function rescore(record, host_name, score)
  if record.state == QUEUED and score > record.score then
    record.score = score
    records.touch(record)
    queues.raise(record, host_name or entries.read(record).host)
  elseif score ~= record.score then
    rerank(record, host_name, score, record.tier)
  end
end

-- A waiting URL keeps the best that any of its parents hands down.
local function inherit(record, extra)
  local history, hops = extra.handed_down or 0, extra.off_topic_hops or 0
  if history > record.history or hops < record.off_topic_hops then
    record.history = math.max(record.history, history)
    record.off_topic_hops = math.min(record.off_topic_hops, hops)
    records.touch(record)
  end
end

-- A waiting URL whose place was not known joins the group of a link that has one.
local function regroup(record, url)
  local host_name, link_group = url[2], url[4]
  local group = record.state == QUEUED and url_groups.find(host_name, record.group)
  if group and group.place == '' and link_group[2] ~= '' then
    url_groups.touch(host_name, group.id)
    record.group = url_groups.admit(host_name, link_group).id
    rerank(record, host_name, record.score, record.tier)
  end
end

local function link_to_known(record, host_name, link_score, depth, extra, tier)
  local score = record.score
  local is_waiting = record.state < LEASED
  local is_promoted = is_waiting and tier < record.tier
  if is_promoted and record.tier == ranks.LISTED then
    -- Its score and depth were only a sitemap's.
    if rules.merge == 'max' then
      score = link_score
    end
    if not rules.max_depth then
      record.depth = depth
    end
  end
  if rules.merge == 'cash' or (record.state < DONE and not extra.is_repeated) then
    score = merge(score, link_score)
  end
  if depth < record.depth then
    graph.lower_depth(record, depth)
  end
  if is_waiting then
    inherit(record, extra)
  end
  if is_promoted then
    rerank(record, host_name, score, tier)
  else
    rescore(record, host_name, score)
  end
end

-- What is no link says little about a known URL, but cash must not vanish.
local function mention_known(record, host_name, link_score, depth, extra)
  if extra.role == 'listed' and rules.max_depth then
    graph.lower_depth(record, depth)
  end
  if rules.merge == 'cash' then
    rescore(record, host_name, merge(record.score, link_score))
  end
end

-- For a URL of this partition. With the role 'cash', it is only a key, and is never added.
local function add(url, link_score, depth, extra)
  extra = extra or NO_EXTRA
  local record = records.find(url[1])
  if extra.role == 'sitemap' and not (record and record.depth == 0) then
    -- A sitemap may also be linked as a page. Only a seed is read as either.
    url = twin_of(url, AS_SITEMAP)
    record = records.find(url[1])
  elseif extra.again and record and record.state >= LEASED and record.state ~= LOST then
    url = twin_of(url, SECOND_VISIT)
    record = records.find(url[1])
  end

  local tier = extra.tier or TIER_OF_ROLE[extra.role] or LINKED
  if record then
    if record.state == LOST and extra.role ~= 'cash' then
      lost.refetch(record, url, extra)
    elseif extra.payload then
      dropped.note(extra)
    end
    if extra.lastmod and record.state >= DONE then
      revisits.take_hint(record, extra.lastmod)
    end
    if url[4] then
      regroup(record, url)
    end
    if extra.role then
      mention_known(record, url[2], link_score, depth, extra)
    else
      link_to_known(record, url[2], link_score, depth, extra, tier)
    end
  elseif extra.role == 'cash' then
    partition.count('virtual_cash', link_score)
  else
    add_new(url, link_score, depth, extra, tier)
  end
end

-- Past this many, a partition sends messages to itself, so that a huge page is taken in slices.
local direct_adds_left = 5000

-- For a URL of any partition.
local function route(url, link_score, depth, extra)
  if direct_adds_left > 0 and outbox.is_own(url[1]) then
    direct_adds_left = direct_adds_left - 1
    add(url, link_score, depth, extra)
  else
    outbox.send_url(url, link_score, depth, extra)
  end
end

return { add = add, route = route }
