-- Ends leases, and returns how many of them were still held.
-- Arguments: CommitScript in scripts.py.

local outcomes = require('frontier.outcomes')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

math.randomseed(args.random)
return replies.save_with_status(outcomes.commit(args.outcomes, args.requests_sent))
