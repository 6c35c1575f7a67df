-- When a host may be asked again: after its own delay, and at the rate of its site and its address.

local back_offs = require('frontier.back_offs')
local hosts = require('frontier.hosts')
local partition = require('frontier.partition')

local rules, now = partition.rules, partition.now

-- A group may make up for this much lost time, since workers come for their turns a little late.
local CATCH_UP_SECONDS = 0.1
local MOST_OFFSITE_REQUESTS = 8

local function rest(host, until_time)
  host.rest_until = math.max(host.rest_until, until_time)
end

-- The delay counts from when the server has seen a request, never from its claim.
local function note_request(host, seconds_ago)
  local delay = hosts.delay_of(host)
  if delay > 0 then
    rest(host, now - seconds_ago + delay * (1 + rules.jitter * math.random()))
  end
  if (host.struck_until or 0) > now then
    back_offs.note(host.name, host.struck_until - now)
  end
end

-- The seconds between two requests to the host's site or address. What one host asks for, or is
-- given, does not slow its neighbours; and one that the user has sped up is left out.
local function interval_of(host)
  local delay = hosts.usual_delay_of(host)
  if delay == 0 or (rules.host_delays[host.name] or delay) < delay then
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
local function wait_for_others(host, wait)
  rest(host, now + wait.seconds)
  if wait.group then
    -- Its neighbours would only be sent back too.
    write_turn(host, wait.group, cmsgpack.pack(now + wait.seconds), wait.seconds)
  end
end

local function learn(host, outcome)
  if outcome.groups then
    host.groups = outcome.groups
    host.is_offsite = outcome.is_offsite or nil
  end
  if outcome.wait then
    wait_for_others(host, outcome.wait)
  end
end

return {
  note_request = note_request,
  interval_of = interval_of,
  turn_at = turn_at,
  take_turn = take_turn,
  learn = learn,
}
