-- A lease gives one URL to one worker, with a slot of its host if a request is to be sent. This is
-- the frontier's side of it, whose fields are stored by name:
--
--   token, task, host, origin
--   groups, tier  only if it has taken a slot; `is_answered` once it has freed that early
--   slot          its download slot, which it frees with its host's
--   has_left      whether it has given all that back, as its page's output is slow
--   is_buffered   whether it waits only for a pipeline's batch: see worker/held_commits.py
--   url_group     the id of the URL's group, if it is among that group's `pending`
--   score, trap   the URL's, when it was leased
--   is_free       whether it took no share of max_pages: an asset, or a scheduled URL
--   is_revisit    whether the URL has been fetched with success before

local download_slots = require('frontier.download_slots')
local hosts = require('frontier.hosts')
local partition = require('frontier.partition')
local slots = require('frontier.slots')
local url_groups = require('frontier.url_groups')

local leases_key, expiries_key = partition.prefix .. 'leases', partition.prefix .. 'expiries'

-- With a token, only the lease that was given out under it.
local function find(key, token)
  local packed = redis.call('HGET', leases_key, key)
  if not packed then
    return nil
  end
  local lease = cmsgpack.unpack(packed)
  if token and lease.token ~= token then
    return nil
  end
  return lease
end

local function extend(key, seconds)
  redis.call('ZADD', expiries_key, partition.now + seconds, key)
end

local function take_slot(lease, host, tier)
  lease.groups = slots.take(host)
  lease.tier = tier
  host.tiers[tier + 1] = host.tiers[tier + 1] + 1
end

local function save(key, lease)
  redis.call('HSET', leases_key, key, cmsgpack.pack(lease))
end

local function free(key, lease, host)
  slots.free(host, lease.groups)
  if lease.slot then
    download_slots.free(download_slots.load(lease.slot), key)
  end
end

-- Returns whether others were waiting for the server to see the lease's request.
local function open_gates(key, lease, host)
  local had_gate = host.gate == key
  if had_gate then
    host.gate = nil
  end
  return lease.slot and download_slots.open_gate(download_slots.load(lease.slot), key) or had_gate
end

-- A server that has answered can take another request while the worker still reads the page.
-- One that gets one at a time waits for the commit, which keeps its order exact.
local function note_answer(key, lease, host)
  if lease.groups and not lease.is_answered and hosts.concurrency_of(host) > 1 then
    free(key, lease, host)
    lease.is_answered = true
    save(key, lease)
  end
end

local function give_back(key, lease, host)
  if lease.groups then
    if not lease.is_answered then
      free(key, lease, host)
    end
    host.tiers[lease.tier + 1] = host.tiers[lease.tier + 1] - 1
  end
  url_groups.add_pending(lease.host, lease.url_group, -1)
  if host.gate == key then
    host.gate = nil
  end
end

-- The host goes on as if the lease had ended, and so without the links of its page.
local function leave(key, lease, host)
  give_back(key, lease, host)
  lease.groups, lease.url_group, lease.has_left = nil, nil, true
  save(key, lease)
end

-- Returns its host.
local function close(key, lease)
  redis.call('HDEL', leases_key, key)
  redis.call('ZREM', expiries_key, key)
  local host = hosts.load(lease.host)
  give_back(key, lease, host)
  return host
end

return {
  find = find,
  extend = extend,
  take_slot = take_slot,
  save = save,
  open_gates = open_gates,
  note_answer = note_answer,
  leave = leave,
  close = close,
}
