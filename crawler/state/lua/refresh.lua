-- Lets one worker at a time re-score the frontier from the graph, when that is due.
-- Arguments: RefreshScript in refresh.py.

local args = cmsgpack.unpack(ARGV[1])
local lock_key, due_key, model_key = KEYS[1], KEYS[2], KEYS[3]

local holder = redis.call('GET', lock_key)
local due_at = tonumber(redis.call('GET', due_key)) or args.first_at
local may_begin = false
if args.next_at then
  if holder == args.worker then
    due_at = args.next_at
    redis.call('SET', due_key, due_at)
    redis.call('SET', model_key, args.model)
    redis.call('DEL', lock_key)
  end
elseif args.fetched >= due_at and (not holder or holder == args.worker) then
  redis.call('SET', lock_key, args.worker, 'PX', math.ceil(args.seconds * 1000))
  may_begin = true
end

local refresh_state = { may_begin = may_begin, due_at = due_at }
if due_at ~= args.known_due_at then
  refresh_state.model = redis.call('GET', model_key) or nil
end
return cmsgpack.pack(refresh_state)
