-- Each host's state, and which of the ready, the resting and the capped hosts it is among.
-- A host that has been loaded is filed again and saved when the script ends. Its fields are stored
-- by name:
--
--   active, tiers        its requests under way; its leases, by tier
--   gate                 the key of the lease that all others wait for
--   rest_until           when it may be asked again
--   paid                 see budget.lua
--   origins, strikes, struck_since, struck_until   see politeness.lua
--   usual, slow, overload   see overload.lua
--   groups, parked_until, parked_in   see slots.lua
--   throttle             see autothrottle.lua
--   has_slots, slots_due   whether it leaves its pace to download_slots.lua; or soon will
--   has_twin             see twins.lua
--   is_offsite           whether it was outside the job's scope, when that had `scope_version`
--   lag, revisiting      see revisits.lua
--   revisited            whether its last lease was a revisit
--   dry_run, head_start, sitemap_due, vigour   see group_choice.lua
--   client, client_due   see sitemap_hosts.lua
--   set, member, tail    where it is filed

local autothrottle = require('frontier.autothrottle')
local budget = require('frontier.budget')
local group_choice = require('frontier.group_choice')
local host_queues = require('frontier.host_queues')
local lanes = require('frontier.lanes')
local members = require('frontier.members')
local overload = require('frontier.overload')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')
local records = require('frontier.records')
local sitemap_hosts = require('frontier.sitemap_hosts')
local twins = require('frontier.twins')
local url_groups = require('frontier.url_groups')

local prefix, rules = partition.prefix, partition.rules

-- Rules that an earlier release stored have none.
local offsite_delay = rules.offsite_delay or 1

-- How often a host that keeps another's sitemaps sees whether that needs the next.
local SECONDS_BETWEEN_LOOKS = 0.25

local loaded, twin_of = {}, {}
-- By host: the score that this script has given it in its set.
local filed_at = {}

-- By name: those that have been filed, and are still to be written.
local unwritten = {}

local function stored(name)
  if unwritten[name] then
    return unwritten[name]
  end
  local packed = redis.call('HGET', prefix .. 'hosts', name)
  local host = packed and cmsgpack.unpack(packed)
  if host then
    host.name = name
  end
  return host or nil
end

local function read(name)
  loaded[name] = stored(name)
  return loaded[name]
end

-- Unlike a loaded host, it is neither filed nor saved.
local function peek(name)
  return loaded[name] or stored(name)
end

local function create(name)
  loaded[name] = {
    name = name, active = 0, tiers = { 0, 0, 0, 0 }, paid = 0, rest_until = 0, strikes = 0,
    slow = 0, origins = {},
  }
  return loaded[name]
end

-- A host looks for its twin once. One that comes later finds it in turn.
local function load_twin(host)
  local name = twins.name_for(host.name)
  local twin = name and (loaded[name] or read(name))
  if twin then
    twins.join(host, twin)
    twin_of[host], twin_of[twin] = twin, host
  else
    host.has_twin = false
  end
end

local function load(name)
  local host = loaded[name]
  if not host then
    host = read(name) or create(name)
    if host.has_twin ~= false then
      load_twin(host)
    end
  end
  return host
end

local function longest_crawl_delay(host)
  local longest = 0
  for _, origin in pairs(host.origins) do
    longest = math.max(longest, origin.crawl_delay or 0)
  end
  return longest
end

local function crawl_delay_of(host)
  local own, twin = longest_crawl_delay(host), twin_of[host]
  return twin and math.max(own, longest_crawl_delay(twin)) or own
end

-- What the job's settings give it.
local function usual_delay_of(host)
  return host.is_offsite and math.max(rules.delay, offsite_delay) or rules.delay
end

-- What the user has given it, or else its twin.
local function given_delay_of(host)
  local twin = twin_of[host]
  return rules.host_delays[host.name] or (twin and rules.host_delays[twin.name])
end

-- Its entry in DOWNLOAD_SLOTS, or else its twin's.
local function slot_rules_of(host)
  if not rules.slots or host.has_slots then
    return nil
  end
  local twin = twin_of[host]
  return rules.slots[host.name] or (twin and rules.slots[twin.name])
end

local function own_delay_of(host)
  if host.has_slots then
    return host.is_offsite and offsite_delay or 0
  end
  local slot_rules = rules.slots and slot_rules_of(host)
  return slot_rules and slot_rules.delay or usual_delay_of(host)
end

-- `chosen` stands in for the delay that the user has set.
local function delay_of(host, chosen)
  local delay = chosen or given_delay_of(host) or own_delay_of(host)
  return math.max(delay, crawl_delay_of(host))
end

-- What the job's settings give it. A spider can make up slots, so those have a cap together.
local function own_concurrency_of(host)
  if host.has_slots then
    return math.max(rules.site_concurrency, rules.concurrency + (rules.slots_concurrency or 0))
  end
  local slot_rules = rules.slots and slot_rules_of(host)
  return slot_rules and slot_rules.concurrency or rules.concurrency
end

local function is_spared(host)
  local slot_rules = slot_rules_of(host)
  return offsite_delay > 0 and not (slot_rules and slot_rules.concurrency)
end

local function concurrency_of(host)
  if (host.is_offsite and is_spared(host)) or host.strikes > 0 or crawl_delay_of(host) > 0 then
    return 1
  end
  local most = (rules.slots or host.has_slots) and own_concurrency_of(host) or rules.concurrency
  local limit = host.overload and overload.limit_of(host)
  return limit and math.min(limit.concurrency, most) or most
end

-- From when its requests under way have ended, which no slot has counted.
local function give_slots(host)
  if not (host.has_slots or host.slots_due) then
    host.slots_due = true
    partition.count('slotted_hosts')
    -- This script may have begun without download_slots.lua, so the host waits for the next.
    host.rest_until = math.max(host.rest_until, partition.now + 0.001)
  end
end

-- Pages that are still being read count too, or their links would come too late for the order.
-- The more pages a host has given, the less a few late ones matter.
local function is_busy(host)
  local most, tiers = concurrency_of(host), host.tiers
  local most_leases = most + math.max(most, math.min(3 * most, host.paid / 16))
  return host.active >= most or tiers[1] + tiers[2] + tiers[3] + tiers[4] >= most_leases
end

-- A page that is under way may bring links that go before a lower tier.
local function waits_for_better(host, rank)
  if rank < ranks.TIER_STEP then
    return false
  end
  local its_tier = math.min(math.floor(rank / ranks.TIER_STEP), ranks.DOUBTFUL)
  local is_one_at_a_time = its_tier == ranks.SITEMAP
  for tier = ranks.LINKED, is_one_at_a_time and its_tier or its_tier - 1 do
    if host.tiers[tier + 1] > 0 then
      return true
    end
  end
  return false
end

-- With no `set`, it is in none. A claim files a host several times, and mostly where it is.
local function put_in(host, set, member, score)
  local stays = host.set == set and host.member == member
  if host.set and not stays then
    redis.call('ZREM', prefix .. host.set, host.member)
  end
  if set and not (stays and filed_at[host] == score) then
    redis.call('ZADD', prefix .. set, score, member)
  end
  host.set, host.member, filed_at[host] = set, member, score
end

-- The number of its next URL, and the rank that this gives the host. Nil if it is to wait.
local function next_of(host)
  local head, rank = host_queues.first(host.name)
  if not head or waits_for_better(host, rank) then
    return nil
  end
  local choice = ranks.is_grouped(rank) and group_choice.choose(host)
  if not choice then
    return members.number_in(head), rank
  end
  return not choice.waits and choice.number or nil, choice.rank
end

local function is_capped(host)
  return budget.is_capped(host) or (rules.until_dry and group_choice.is_dry(host))
end

-- The host for which its next sitemap would come too early, if any.
local function supplied_client_of(host, rank)
  if not host.client or math.floor(rank / ranks.TIER_STEP) ~= ranks.SITEMAP then
    return nil
  end
  local client = peek(host.client)
  local is_supplied = client and sitemap_hosts.is_supplied(host, client)
  return is_supplied and not group_choice.is_dry(client) and client
end

-- Files the host under the set that fits it now, and returns its rank. A busy or empty host is in
-- none.
local function file(host)
  if host.slots_due and host.active == 0 then
    host.has_slots, host.slots_due = true, nil
  end
  if host.gate or host.slots_due or is_busy(host) then
    return put_in(host, nil)
  end
  local number, rank = next_of(host)
  if not number then
    return put_in(host, nil)
  end
  if host.parked_in then
    redis.call('ZADD', prefix .. 'parked:' .. host.parked_in, 'XX', rank, host.name)
  end
  local wake_at = math.max(host.rest_until, host.parked_until or 0)
  if autothrottle and not host.has_slots then
    wake_at = math.max(wake_at, autothrottle.free_at(host))
  end
  local client = supplied_client_of(host, rank)
  if client then
    wake_at = math.max(wake_at, partition.now + SECONDS_BETWEEN_LOOKS)
  end
  if rank > ranks.BUDGETED and (is_capped(host) or (client and budget.is_capped(client))) then
    put_in(host, 'capped', host.name, 0)
  elseif wake_at > partition.now and ranks.is_worth_fetching(rank) then
    put_in(host, 'resting', host.name, wake_at)
  else
    put_in(host, lanes.ready_set(lanes.of(host)), members.of_host(host.name, number), rank)
  end
  return rank
end

-- Hosts are also indexed for shedding, by a rank that their worst URL has had.
local function note_tail(host)
  local tail = host_queues.rank_at_back(host.name)
  if tail == host.tail then
    return
  end
  host.tail = tail
  if tail then
    redis.call('ZADD', prefix .. 'tails', tail, host.name)
  else
    redis.call('ZREM', prefix .. 'tails', host.name)
  end
end

-- And by their waiting URLs, then their pages, for the status. Returns whether any waits.
local function note_backlog(host)
  local pages = budget.used_by(host)
  local backlog = host_queues.size(host.name) + pages / (pages + 1)
  redis.call('ZADD', prefix .. 'backlogs', backlog, host.name)
  return backlog >= 1
end

-- Takes out the host's worst URL. Nil if a rank that led to it was out of date, and now is not.
local function try_pop_worst(host, rank)
  local indexed_by = host.tail
  note_tail(host)
  if host.tail ~= indexed_by then
    return nil
  end
  local slot = ranks.is_grouped(rank) and group_choice.worst_slot(host) or nil
  local record = host_queues.try_last(host.name, slot)
  if record then
    host_queues.remove(record, host.name)
    url_groups.touch(host.name, record.group)
  end
  note_tail(host)
  return record
end

-- Drops the deepest held URLs, and then the worst queued ones that are not budgeted.
local function shed_surplus()
  local limit = math.ceil(rules.max_waiting / rules.partitions)
  local surplus = partition.counters.waiting + partition.counters.held - limit
  if surplus <= 0 then
    return
  end
  for _, host in pairs(loaded) do
    note_tail(host)
  end
  local drops_left, misses_left = math.min(surplus, 25 * partition.SLICE), 5 * partition.SLICE
  while drops_left > 0 and misses_left > 0 do
    local held = redis.call('ZPOPMAX', prefix .. 'held')[1]
    local record = held and records.find(held)
    if not record then
      local name, rank = unpack(redis.call('ZRANGE', prefix .. 'tails', '-1', '-1', 'WITHSCORES'))
      if not name or tonumber(rank) <= ranks.BUDGETED then
        return
      end
      record = try_pop_worst(load(name), tonumber(rank))
    end
    if record then
      records.forget(record, 'frontier full')
      drops_left = drops_left - 1
    else
      misses_left = misses_left - 1
    end
  end
end

local preparers = {}

-- For a module that keeps changes to the queues in memory.
local function before_filing(preparer)
  preparers[#preparers + 1] = preparer
end

-- Files the loaded hosts. Whoever wants one after that must load it again.
local function file_all()
  for _, preparer in ipairs(preparers) do
    preparer()
  end
  shed_surplus()
  for name, host in pairs(loaded) do
    unwritten[name] = host
    file(host)
    note_tail(host)
    local has_waiting = note_backlog(host)
    if rules.learns_groups then
      group_choice.save(host, has_waiting or host.active > 0)
    end
  end
  loaded, twin_of, filed_at = {}, {}, {}
end

partition.on_save(function()
  file_all()
  for name, host in pairs(unwritten) do
    host.name = nil
    redis.call('HSET', prefix .. 'hosts', name, cmsgpack.pack(host))
  end
end)
partition.on_save(url_groups.save_all)
partition.on_save(host_queues.save)

return {
  load = load,
  peek = peek,
  crawl_delay_of = crawl_delay_of,
  usual_delay_of = usual_delay_of,
  own_delay_of = own_delay_of,
  delay_of = delay_of,
  slot_rules_of = slot_rules_of,
  own_concurrency_of = own_concurrency_of,
  give_slots = give_slots,
  concurrency_of = concurrency_of,
  is_capped = is_capped,
  file = file,
  before_filing = before_filing,
  file_all = file_all,
}
