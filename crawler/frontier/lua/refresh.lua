-- Lets one worker at a time re-score the frontier from the graph, when that is due.
-- KEYS: refresh lock, refresh due, model.
-- args: worker, seconds, first_at, known_due_at; fetched (to begin), or next_at and model (to end)
-- Returns whether to begin, when a refresh is due, and the model if it is news to the worker.

local args = cmsgpack.unpack(ARGV[1])
local holder = redis.call('GET', KEYS[1])
local due_at = tonumber(redis.call('GET', KEYS[2])) or args.first_at
local granted = false
if args.next_at then
  if holder == args.worker then
    due_at = args.next_at
    redis.call('SET', KEYS[2], due_at)
    redis.call('SET', KEYS[3], args.model)
    redis.call('DEL', KEYS[1])
  end
elseif args.fetched >= due_at and (not holder or holder == args.worker) then
  redis.call('SET', KEYS[1], args.worker, 'PX', math.ceil(args.seconds * 1000))
  granted = true
end
return cmsgpack.pack({ granted, due_at, due_at ~= args.known_due_at and redis.call('GET', KEYS[3]) })
