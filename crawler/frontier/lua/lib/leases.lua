-- A lease gives one URL to one worker, with a slot of its host if a request is to be sent.

local function find_lease(key, token)
  local packed = redis.call('HGET', prefix .. 'leases', key)
  local lease = packed and cmsgpack.unpack(packed)
  return lease and (not token or lease.token == token) and lease or nil
end

local function save_lease(key, lease)
  redis.call('HSET', prefix .. 'leases', key, cmsgpack.pack(lease))
end

local function end_lease(key, lease)
  redis.call('HDEL', prefix .. 'leases', key)
  redis.call('ZREM', prefix .. 'expiries', key)
  local host = load_host(lease.host)
  if lease.groups then
    free_slot(host, lease.groups)
    host.tiers[lease.tier + 1] = host.tiers[lease.tier + 1] - 1
  end
  if host.gate == key then
    host.gate = nil
  end
  return host
end
