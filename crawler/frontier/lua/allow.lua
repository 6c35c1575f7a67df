-- Takes in the partition's share of max_pages, or releases what it has not used.
-- Both are running totals, so a repeat or a lost reply changes nothing.
-- Arguments: AllowScript in budget.py.

local budget = require('frontier.budget')
local partition = require('frontier.partition')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

partition.counters.granted = math.max(partition.counters.granted, args.granted)
if args.releases_unused then
  budget.release_unused()
end
return replies.save_with_status()
