-- Adds URLs that have no parent, and returns how many were new. A known URL gets no second helping
-- of the seed's score.
-- Arguments: SeedScript in scripts.py.

local UrlState = require('frontier.url_state')
local dropped = require('frontier.dropped')
local graph = require('frontier.graph')
local links = require('frontier.links')
local lost = require('frontier.lost')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local ranks = require('frontier.ranks')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

local added = 0
for i, url in ipairs(args.urls) do
  local key, host = url[1], url[2]
  local record = records.find(key)
  if not record then
    links.add(url, args.score, 0, args.extras[i - 1])
    added = added + 1
  elseif record.state == UrlState.LOST then
    lost.refetch(record, url, args.extras[i - 1] or {})
  else
    local extra = args.extras[i - 1]
    if extra and extra.payload then
      dropped.note(extra)
    end
    graph.lower_depth(record, 0)
    if record.tier > ranks.LINKED and record.state == UrlState.QUEUED then
      record.tier = ranks.LINKED
      records.touch(record)
      queues.enqueue(record, host)
    end
  end
end
partition.count('seeds', added)
return replies.save_with_status(added)
