-- Keeps the requests of different parties to one host apart. Each party's frontier sees to its own.
--
-- A host's record has `free_at`, the end of a back-off, and for each party:
--
--   delay, crawl_delay, concurrency   its terms
--   seen_at                           when the server last saw a request of it
--   requests                          those under way: when each `began` and `ends`, and `is_seen`
--   waits_since, due_at               its place in the line, and when it was told to come back

local store = require('frontier.shared_store')

local now = store.now

-- A party that has not come back this long after it was due has lost its place.
local GRACE_SECONDS = 1
-- Another party may know of a longer Crawl-delay than the one that made the request.
local REMEMBERED_SECONDS = 60
local SHORTEST_WAIT, LONGEST_POLL = 0.005, 1

-- Returns the host's record, and the part of the request's party.
local function load(host_use)
  local record = store.load('host:' .. host_use.host)
  local party = record.parties[host_use.party] or { seen_at = 0, requests = {}, kept = 0 }
  record.parties[host_use.party] = party
  party.delay, party.crawl_delay = host_use.delay, host_use.crawl_delay
  party.concurrency = host_use.concurrency
  return record, party
end

-- Together, parties ask no more than the quickest would alone. So a slow one does not bring a quick
-- one down to its pace. What the host has asked for binds both.
local function gap_between(one, other)
  return math.max(math.min(one.delay, other.delay), one.crawl_delay, other.crawl_delay)
end

-- Returns how many it has under way, and when the last began that the server may not have seen.
local function count_requests(party)
  local count, unseen_since = 0, nil
  for id, request in pairs(party.requests) do
    if request.ends <= now then
      -- For all we know, its worker sent it just before it died.
      party.seen_at = math.max(party.seen_at, request.ends)
      party.requests[id] = nil
    else
      count = count + 1
      if not request.is_seen then
        unseen_since = math.max(unseen_since or 0, request.began)
      end
    end
  end
  return count, unseen_since
end

local function is_in_line(party)
  return party.due_at and now < party.due_at + GRACE_SECONDS
end

local function goes_before(one, other)
  return is_in_line(one) and not (is_in_line(other) and other.waits_since <= one.waits_since)
end

-- The earliest that the party may send; and whether it also waits for something that has no time.
local function prospects_of(record, party)
  local free_at, is_blocked = record.free_at, false
  local own = count_requests(party)
  local total, cap, users, is_behind = own, party.concurrency, 1, false
  for _, other in pairs(record.parties) do
    if other ~= party then
      local count, unseen_since = count_requests(other)
      local gap = gap_between(party, other)
      if gap > 0 then
        free_at = math.max(free_at, math.max(other.seen_at, unseen_since or 0) + gap)
        is_blocked = is_blocked or unseen_since ~= nil
      end
      if goes_before(other, party) then
        is_behind = true
        if gap > 0 then
          free_at, is_blocked = math.max(free_at, other.due_at + gap), true
        end
      end
      if count > 0 or is_in_line(other) then
        total, cap, users = total + count, math.max(cap, other.concurrency), users + 1
      end
    end
  end
  local is_full = total > own and total >= cap
  local has_its_share = is_behind and own >= math.floor(cap / users)
  return free_at, is_blocked or is_full or has_its_share
end

-- Returns nil if the request may go now. Else its party gets a place, and the seconds to wait.
local function wait_in_line(host_use)
  local record, party = load(host_use)
  local free_at, is_blocked = prospects_of(record, party)
  if free_at <= now and not is_blocked then
    return nil
  end
  if not is_in_line(party) then
    party.waits_since = now
  end
  local poll = is_blocked and math.min((now - party.waits_since) / 2, LONGEST_POLL) or 0
  local seconds = math.max(free_at - now, poll, SHORTEST_WAIT)
  party.due_at = now + seconds
  store.keep(party.due_at + GRACE_SECONDS, record, party)
  return seconds
end

local function is_under_way(host_use)
  local _, party = load(host_use)
  return party.requests[host_use.id] ~= nil
end

-- Of a request that is under way, which it renews, or that is over.
local function note(host_use, lease_seconds)
  local record, party = load(host_use)
  local last_at = now + lease_seconds
  if host_use.seen_ago then
    party.seen_at = math.max(party.seen_at, now - host_use.seen_ago)
  end
  if host_use.is_over then
    party.requests[host_use.id], last_at = nil, party.seen_at
  else
    local request = party.requests[host_use.id] or { began = now }
    request.ends, request.is_seen = last_at, host_use.seen_ago ~= nil
    party.requests[host_use.id] = request
  end
  store.keep(last_at + math.max(party.delay, REMEMBERED_SECONDS), record, party)
end

local function begin(host_use, lease_seconds)
  local _, party = load(host_use)
  party.waits_since, party.due_at = nil, nil
  note(host_use, lease_seconds)
end

local function back_off(name, seconds)
  local record = store.load('host:' .. name)
  record.free_at = math.max(record.free_at, now + seconds)
  store.keep(record.free_at, record)
end

return {
  wait_in_line = wait_in_line,
  is_under_way = is_under_way,
  begin = begin,
  note = note,
  back_off = back_off,
}
