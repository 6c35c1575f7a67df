-- The job's living workers: a sorted set of when each counts as dead, and a hash of their details.

local function forget_dead(workers_key, members_key, now)
  for _, worker in ipairs(redis.call('ZRANGE', workers_key, '-inf', now, 'BYSCORE')) do
    redis.call('ZREM', workers_key, worker)
    redis.call('HDEL', members_key, worker)
  end
end

return { forget_dead = forget_dead }
