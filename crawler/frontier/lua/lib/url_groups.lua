-- The groups of a host's URLs, under the strategy `content`. Each has a slot, which is a range of
-- ranks in the host's queue. So when a group's value moves, no URL does.
--
--   id                  its slot, plus SLOTS for each group that has had the slot before
--   shape, place, appeal   a LinkGroup: see strategies/content/strategy.py
--   tried, content, leads, prior, lead_prior   see group_values.lua
--   requests, finds     all of its fetches, and those that gave new content
--   pending             its leases
--   served_at           its host's pages when it was last chosen
--   waiting, head, head_number   its queued URLs; the rank and the number of the first
--
-- Apart from them, since a 17th field would double the size of a table, are their `sources`: by
-- slot, the id of the group whose page last added to it, while it is on trial.
--
-- A host's list of groups also has their packed `rows`, the group that a link was last `admitted`
-- to, and group_choice.lua's `values` and `appraisal`. Each holds until a group changes.

local group_values = require('frontier.group_values')
local host_queues = require('frontier.host_queues')
local members = require('frontier.members')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')

local prefix, SLOTS = partition.prefix, ranks.SLOTS

-- From here on, a new place gets no group of its own unless its shape is new too.
local ROOMY = 96
local LIST_HEADER_BYTES = 3
local UNKNOWN = { '', '', 1 }

-- By host: its groups by slot; and the slots whose part of the queue has changed.
local loaded, stale = {}, {}
-- By host: the member of its first queued sitemap, or false.
local first_sitemaps = {}

-- Each is packed by itself, so that one which has not changed need not be packed again.
local function unpack_group(row)
  local id, shape, place, appeal, tried, content, leads, prior, lead_prior, requests, finds,
    pending, served_at, waiting, head, head_number, source = cmsgpack.unpack(row)
  return {
    id = id, shape = shape, place = place, appeal = appeal, tried = tried, content = content,
    leads = leads, prior = prior, lead_prior = lead_prior, requests = requests, finds = finds,
    pending = pending, served_at = served_at, waiting = waiting, head = head,
    head_number = head_number,
  }, source
end

local function pack_group(g, source)
  -- As a list less its header, since cmsgpack makes a string of each argument.
  return cmsgpack.pack({
    g.id, g.shape, g.place, g.appeal, g.tried, g.content, g.leads, g.prior, g.lead_prior,
    g.requests, g.finds, g.pending, g.served_at, g.waiting, g.head, g.head_number, source,
  }):sub(LIST_HEADER_BYTES + 1)
end

local function load(host_name)
  local groups = loaded[host_name]
  if not groups then
    local packed = redis.call('HGET', prefix .. 'url_groups', host_name)
    local rows, sources = packed and cmsgpack.unpack(packed) or {}, {}
    groups = { rows = rows, sources = sources, values = {} }
    for slot = 1, #rows do
      groups[slot], sources[slot] = unpack_group(rows[slot])
    end
    loaded[host_name] = groups
  end
  return groups
end

-- Nil if its slot has gone to another.
local function find(host_name, id)
  local group = id and load(host_name)[id % SLOTS]
  return group and group.id == id and group or nil
end

-- Call when any of its fields has changed.
local function note_change(groups, group)
  local slot = group.id % SLOTS
  groups.rows[slot], groups.values[slot] = false, false
  groups.appraisal, groups.admitted = nil, nil
  groups.has_changed = true
end

-- Gives each of the groups, or only `some`, its priors anew.
local function review(groups, some)
  for _, group in ipairs(group_values.review(groups, some or groups)) do
    note_change(groups, group)
  end
end

local function source_of(host_name, group)
  return find(host_name, loaded[host_name].sources[group.id % SLOTS])
end

-- An `id` of 0 is none.
local function set_source(groups, group, id)
  if groups.sources[group.id % SLOTS] ~= id then
    groups.sources[group.id % SLOTS] = id
    note_change(groups, group)
  end
end

-- Returns the group, if it is still there.
local function add_pending(host_name, id, leases)
  local group = find(host_name, id)
  if group then
    group.pending = group.pending + leases
    note_change(loaded[host_name], group)
  end
  return group
end

-- Call when a URL of that group, or of none, enters the queue, moves in it or leaves it.
local function touch(host_name, id)
  if id then
    stale[host_name] = stale[host_name] or {}
    stale[host_name][id % SLOTS] = true
  else
    first_sitemaps[host_name] = nil
  end
end

-- Sitemaps are in no group, and each choice among the groups weighs the first of them.
local function first_sitemap(host_name)
  if first_sitemaps[host_name] == nil then
    local rank = ranks.SITEMAP_RANK
    first_sitemaps[host_name] = host_queues.first(host_name, rank, rank) or false
  end
  return first_sitemaps[host_name] or nil
end

-- The member of a slot's first URL, and its rank.
local function first_in(host_name, slot)
  return host_queues.first(host_name, ranks.bounds_of(slot))
end

-- The host's groups, each with its queued URLs as they are now.
local function current(host_name)
  local groups = load(host_name)
  if not stale[host_name] then
    return groups
  end
  for slot in pairs(stale[host_name]) do
    local group, member, rank = groups[slot], first_in(host_name, slot)
    group.head, group.head_number = rank or 0, member and members.number_in(member) or 0
    group.waiting = member and host_queues.size(host_name, slot) or 0
    note_change(groups, group)
  end
  stale[host_name] = nil
  return groups
end

-- A new slot, or that of the emptied group with the fewest fetches.
local function free_slot(host_name, groups)
  if #groups < ROOMY then
    return #groups + 1
  end
  local touched, least = stale[host_name] or {}, nil
  for slot, group in ipairs(groups) do
    local is_idle = group.waiting + group.pending == 0 and not touched[slot]
    if is_idle and (not least or group.requests < groups[least].requests) then
      least = slot
    end
  end
  return least
end

-- When there is no room: the group that looks the most like it.
local function nearest(groups, shape, place, appeal)
  local best, best_likeness
  for _, group in ipairs(groups) do
    local likeness = (group.shape == shape and 2 or 0) + (group.place == place and 1 or 0)
      - math.abs(group.appeal - appeal)
    if not best or likeness > best_likeness then
      best, best_likeness = group, likeness
    end
  end
  return best
end

local function group_for(host_name, groups, shape, place, appeal)
  for slot = 1, #groups do
    local group = groups[slot]
    if group.place == place and group.shape == shape then
      return group
    end
  end
  local slot = free_slot(host_name, groups)
  if not slot then
    local like = nearest(groups, shape, place, appeal)
    if like.shape == shape or #groups == SLOTS - 1 then
      return like
    end
    slot = #groups + 1
  end
  groups[slot] = {
    id = groups[slot] and groups[slot].id + SLOTS or slot,
    shape = shape, place = place, appeal = appeal, tried = 0, content = 0, leads = 0, prior = 0,
    lead_prior = 0, requests = 0, finds = 0, pending = 0, served_at = 0, waiting = 0, head = 0,
    head_number = 0,
  }
  groups.sources[slot] = 0
  groups.needs_review = true
  note_change(groups, groups[slot])
  return groups[slot]
end

-- The group for a LinkGroup, or for a URL that has come with none. Links come in runs of one kind.
local function admit(host_name, link_group)
  local groups = load(host_name)
  link_group = link_group or UNKNOWN
  local shape, place, appeal = unpack(link_group)
  local last = groups.admitted
  if not (last and last.shape == shape and last.place == place and last.appeal == appeal) then
    local group = group_for(host_name, groups, shape, place, appeal)
    groups.admitted = { shape = shape, place = place, appeal = appeal, group = group }
  end
  return groups.admitted.group
end

local function save(host_name, groups)
  local rows = groups.rows
  for slot = 1, #groups do
    rows[slot] = rows[slot] or pack_group(groups[slot], groups.sources[slot])
  end
  redis.call('HSET', prefix .. 'url_groups', host_name, cmsgpack.pack(rows))
end

-- Call once the hosts have been filed for the last time.
local function save_all()
  for host_name, groups in pairs(loaded) do
    if groups.has_changed then
      save(host_name, groups)
    end
  end
end

return {
  load = load,
  find = find,
  note_change = note_change,
  review = review,
  source_of = source_of,
  set_source = set_source,
  add_pending = add_pending,
  touch = touch,
  first_sitemap = first_sitemap,
  first_in = first_in,
  current = current,
  admit = admit,
  save_all = save_all,
}
