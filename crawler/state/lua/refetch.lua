-- Queues those of some URLs that are lost.
-- Arguments: RefetchScript in losses.py.

local UrlState = require('frontier.url_state')
local lost = require('frontier.lost')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

for _, found in ipairs(args.found) do
  local url, extra = found[1], { role = found[2] }
  local record = records.find(url[1])
  if record and record.state == UrlState.LOST then
    lost.refetch(record, url, extra)
  end
end
return replies.save_with_status()
