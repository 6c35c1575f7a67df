-- Takes note that the pages of some URLs have gone from the job's files.
-- Arguments: LoseScript in losses.py.

local lost = require('frontier.lost')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

for _, key in ipairs(args.keys) do
  lost.lose(records.find(key))
end
return replies.save_with_status()
