--! use partition buckets records hosts
-- Moves the end of a host's rest after its delay has been changed.
-- args: host, delay_before

if redis.call('HEXISTS', prefix .. 'hosts', args.host) == 1 then
  local host = load_host(args.host)
  if host.strikes == 0 then
    host.rest_until = host.rest_until - delay_of(host, args.delay_before) + delay_of(host)
  end
end
return reply()
