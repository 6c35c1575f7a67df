-- The rate of a site or an address, for all parties together. A party that finds the turn taken has
-- the next free one booked for it, so none is left out.
--
-- A group's record has `free_at`, its next free turn, and for each party its `interval`, and a turn
-- that is `booked_at` a time and kept until `booked_until`.

local store = require('frontier.shared_store')

local now = store.now

-- A request may go this early, since its frontier has timed it by another clock.
local EARLY_SECONDS = 0.1
local GRACE_SECONDS = 0.5

local function is_alone_in(record)
  return next(record.parties, (next(record.parties))) == nil
end

-- As with a host's delay, parties together keep the rate of the quickest.
local function interval_in(record)
  local shortest = math.huge
  for _, party in pairs(record.parties) do
    shortest = math.min(shortest, party.interval)
  end
  return shortest
end

-- Returns the group's record, and the party's part, which then has a turn.
local function book(group, host_use)
  local record = store.load('group:' .. group)
  local party = record.parties[host_use.party] or { booked_until = 0, kept = 0 }
  record.parties[host_use.party] = party
  party.interval = host_use.interval
  if party.booked_until <= now then
    -- The frontier of a party that is alone has kept the rate already.
    party.booked_at = is_alone_in(record) and now or math.max(record.free_at, now)
    record.free_at = party.booked_at + interval_in(record)
  end
  return record, party
end

-- Takes a turn of each of the request's groups, or returns the Wait for the last of them.
local function take_turns(host_use)
  local bookings, at, latest = {}, now, nil
  for i, group in ipairs(host_use.groups) do
    local record, party = book(group, host_use)
    bookings[i] = { record, party }
    if party.booked_at > math.max(at, now + EARLY_SECONDS) then
      at, latest = party.booked_at, group
    end
  end
  for _, booking in ipairs(bookings) do
    local record, party = unpack(booking)
    party.booked_until = latest and at + GRACE_SECONDS or 0
    store.keep(math.max(record.free_at, at) + GRACE_SECONDS, record, party)
  end
  local wait = { seconds = at - now, group = latest }
  return latest and wait
end

return { take_turns = take_turns }
