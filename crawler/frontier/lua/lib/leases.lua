-- A lease gives one URL to one worker, with a slot of its host if a request is to be sent.

local function find_lease(key, token)
  local packed = redis.call('HGET', prefix .. 'leases', key)
  local lease = packed and cmsgpack.unpack(packed)
  return lease and (not token or lease.token == token) and lease or nil
end

local function save_lease(key, lease)
  redis.call('HSET', prefix .. 'leases', key, cmsgpack.pack(lease))
end

-- A server that has answered can take another request while the worker still reads the page.
-- One that gets one at a time waits for the commit, which keeps its order exact.
local function give_up_slot(key, lease, host)
  if lease.groups and not lease.is_answered and concurrency_of(host) > 1 then
    free_slot(host, lease.groups)
    lease.is_answered = true
    save_lease(key, lease)
  end
end

local function end_lease(key, lease)
  redis.call('HDEL', prefix .. 'leases', key)
  redis.call('ZREM', prefix .. 'expiries', key)
  local host = load_host(lease.host)
  if lease.groups then
    if not lease.is_answered then
      free_slot(host, lease.groups)
    end
    host.tiers[lease.tier + 1] = host.tiers[lease.tier + 1] - 1
  end
  if host.gate == key then
    host.gate = nil
  end
  return host
end
