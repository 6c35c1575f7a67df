--! flags no-writes
-- What is known of some URLs: false for one that is not.
-- Arguments: LookUpScript in views.py.

local entries = require('frontier.entries')
local members = require('frontier.members')
local partition = require('frontier.partition')
local records = require('frontier.records')

local args = cmsgpack.unpack(ARGV[1])
local prefix = partition.prefix

local function view_of(record)
  local entry = entries.read(record)
  local url_view = {
    state = record.state,
    href = entry.href,
    score = record.score,
    depth = record.depth,
    tries = record.tries,
    reason = redis.call('HGET', prefix .. 'failed', record.key)
      or redis.call('HGET', prefix .. 'blocked', record.key)
      or nil,
    ahead = redis.call('ZRANK', prefix .. 'queue:' .. entry.host, members.of_url(record)) or nil,
  }
  if partition.rules.merge == 'cash' then
    url_view.score = record.score + record.history
  end
  return url_view
end

local views = {}
for i, key in ipairs(args.keys) do
  local record = records.find(key)
  views[i] = record and view_of(record) or false
end
return cmsgpack.pack(views)
