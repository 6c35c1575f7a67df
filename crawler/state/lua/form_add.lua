-- Notes a form, unless it is known or its host has too many. If it is known but has been found
-- on a shallower page, its queries move up. Returns whether the job has it.
-- Arguments: FormAddScript in forms.py.

local forms = require('state.forms')
local graph = require('frontier.graph')
local partition = require('frontier.partition')
local records = require('frontier.records')

local args = cmsgpack.unpack(ARGV[1])
local keys = forms.keys_of(args.form)
local hosts_key = partition.prefix .. 'form_hosts'

local depth = tonumber(redis.call('HGET', keys.form, 'depth'))
if not depth then
  if (tonumber(redis.call('HGET', hosts_key, args.host)) or 0) >= args.most_per_host then
    return cmsgpack.pack(false)
  end
  redis.call('HINCRBY', hosts_key, args.host, 1)
  redis.call(
    'HSET', keys.form, 'description', args.description, 'search', args.search,
    'depth', args.depth, 'round', 0, 'spent', 0, 'found', 0, 'kept', ''
  )
  redis.call('ZADD', keys.due, 0, args.form)
elseif args.depth < depth then
  redis.call('HSET', keys.form, 'depth', args.depth)
  for _, query in ipairs(redis.call('HKEYS', keys.waiting)) do
    graph.lower_depth(records.find(query), args.depth + 1)
  end
  partition.count('changes')
end
partition.save()
return cmsgpack.pack(true)
