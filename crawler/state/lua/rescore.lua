-- Replaces the scores of URLs that have not been claimed.
-- Arguments: RescoreScript in refresh.py.

local UrlState = require('frontier.url_state')
local entries = require('frontier.entries')
local queues = require('frontier.queues')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

for i, key in ipairs(args.keys) do
  local record = records.find(key)
  if record and record.state < UrlState.LEASED then
    record.score = args.scores[i]
    records.touch(record)
    if record.state == UrlState.QUEUED then
      queues.enqueue(record, entries.read(record).host)
    end
  end
end
return replies.save_with_status()
