-- When a host may be asked again: after its own delay, and at the rate of its site and its address.

local autothrottle = require('frontier.autothrottle')
local back_offs = require('frontier.back_offs')
local download_slots = require('frontier.download_slots')
local hosts = require('frontier.hosts')
local partition = require('frontier.partition')

local rules, now = partition.rules, partition.now

-- A group may make up for this much lost time, since workers come for their turns a little late.
local CATCH_UP_SECONDS = 0.1
local MOST_OFFSITE_REQUESTS = 8

local function rest(host, until_time)
  host.rest_until = math.max(host.rest_until, until_time)
end

-- What keeps a lease's pace, its download slot or else its host; and that one's DOWNLOAD_SLOTS.
local function holder_of(host, lease)
  if lease.slot then
    local slot = download_slots.load(lease.slot)
    return slot, download_slots.rules_of(slot)
  end
  return host, hosts.slot_rules_of(host)
end

local function rest_after_request(holder, delay, slot_rules, seconds_ago)
  if delay > 0 then
    local jitter = slot_rules and slot_rules.jitter or rules.jitter
    rest(holder, now - seconds_ago + delay * (1 + jitter * math.random()))
  end
end

-- The delay counts from when the server has seen a request, never from its claim.
local function note_request(host, lease, seconds_ago)
  local hosts_rules = rules.slots and hosts.slot_rules_of(host)
  rest_after_request(host, hosts.delay_of(host), hosts_rules, seconds_ago)
  if lease.slot then
    local slot, slot_rules = holder_of(host, lease)
    rest_after_request(slot, download_slots.delay_of(slot), slot_rules, seconds_ago)
  end
  if (host.struck_until or 0) > now then
    back_offs.note(host.name, host.struck_until - now)
  end
end

-- The seconds between two requests to the host's site or address. What one host asks for, or is
-- given, does not slow its neighbours; and one that the user has sped up is left out.
local function interval_of(host)
  local delay = hosts.usual_delay_of(host)
  local slot_rules = rules.slots and rules.slots[host.name]
  local given = rules.host_delays[host.name] or (slot_rules and slot_rules.delay)
  if delay == 0 or (given or delay) < delay then
    return 0
  elseif host.is_offsite then
    return delay / math.min(rules.site_concurrency, MOST_OFFSITE_REQUESTS)
  end
  return delay / rules.site_concurrency
end

-- Offsite hosts are counted apart, or quicker ones in their group would never leave them a turn.
local function key_of(host, group)
  return partition.prefix .. (host.is_offsite and 'offsite_pace:' or 'pace:') .. group
end

-- The time of the group's last turn, and the host that took it. A turn that went to another job or
-- partition has no host, and its time is that of the next.
local function last_turn(host, group)
  local packed = redis.call('GET', key_of(host, group))
  if not packed then
    return 0, nil
  end
  return cmsgpack.unpack(packed)
end

local function write_turn(host, group, packed, seconds)
  local milliseconds = string.format('%d', math.ceil(1000 * seconds))
  redis.call('SET', key_of(host, group), packed, 'PX', milliseconds)
end

-- When the group's rate lets the host be asked.
local function turn_at(host, group)
  local interval = interval_of(host)
  if interval == 0 then
    return 0
  end
  local at, name = last_turn(host, group)
  if name == host.name then
    return 0 -- Between two of its own requests, a host has its delay.
  end
  return name and at + interval or at
end

local function take_turn(host, group)
  local interval = interval_of(host)
  if interval > 0 then
    local due_at = math.min(last_turn(host, group) + interval, now)
    local at = math.max(due_at, now - CATCH_UP_SECONDS)
    write_turn(host, group, cmsgpack.pack(at, host.name), interval + CATCH_UP_SECONDS)
  end
end

-- For a lease that came back unused, since another job or partition has the turn.
local function wait_for_others(host, lease, wait)
  rest(wait.is_for_slot and holder_of(host, lease) or host, now + wait.seconds)
  if wait.group then
    -- Its neighbours would only be sent back too.
    write_turn(host, wait.group, cmsgpack.pack(now + wait.seconds), wait.seconds)
  end
end

local function note_for_autothrottle(host, lease, outcome)
  local holder, slot_rules = holder_of(host, lease)
  local fetch_status = outcome.fetch_status
  if not outcome.seen_ago then
    autothrottle.give_turn_back(holder, outcome.key)
  elseif fetch_status and fetch_status.status then
    local others = lease.slot and download_slots.count_requests(holder) or host.active
    autothrottle.adjust(holder, slot_rules, fetch_status, others)
  end
end

local function learn(host, lease, outcome)
  if autothrottle then
    note_for_autothrottle(host, lease, outcome)
  end
  if outcome.groups then
    host.groups = outcome.groups
    host.is_offsite = outcome.is_offsite or nil
  end
  if outcome.wait then
    wait_for_others(host, lease, outcome.wait)
  end
end

-- For a lease under which a request is to be sent.
local function take_own_turn(host, lease, key)
  local holder, slot_rules = holder_of(host, lease)
  if lease.slot then
    download_slots.take(holder, key)
  end
  if autothrottle then
    autothrottle.take_turn(holder, slot_rules, key)
  end
end

-- Brings what a slot and AutoThrottle ask into what the worker is told.
local function add_own_terms(claimed, host, slot)
  if slot then
    claimed.slot = slot.name
    claimed.delay = math.max(claimed.delay, download_slots.delay_of(slot))
    claimed.concurrency = math.min(claimed.concurrency, download_slots.concurrency_of(slot))
    local has_gate = claimed.holds_gate or slot.gate == claimed.key
    claimed.holds_gate = has_gate and claimed.concurrency > 1
  end
  if autothrottle then
    claimed.delay = math.max(claimed.delay, (slot or host).throttle.delay)
  end
end

return {
  take_own_turn = take_own_turn,
  add_own_terms = add_own_terms,
  note_request = note_request,
  interval_of = interval_of,
  turn_at = turn_at,
  take_turn = take_turn,
  learn = learn,
}
