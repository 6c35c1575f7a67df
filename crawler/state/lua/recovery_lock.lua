-- Takes or frees the lock on recovering the job. Returns false if a living worker has it.
-- Arguments: RecoveryLockScript in ledger.py.

local args = cmsgpack.unpack(ARGV[1])
local lock_key, workers_key = KEYS[1], KEYS[2]

local holder = redis.call('GET', lock_key)
if holder and holder ~= args.worker then
  local lives_until = tonumber(redis.call('ZSCORE', workers_key, holder)) or 0
  if lives_until > tonumber(redis.call('TIME')[1]) then
    return cmsgpack.pack(false)
  end
end
if args.is_wanted then
  redis.call('SET', lock_key, args.worker)
else
  redis.call('DEL', lock_key)
end
return cmsgpack.pack(true)
