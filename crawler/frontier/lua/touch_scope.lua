-- Tells the workers, through the reply to their next claim, that the scope has grown.
-- Arguments: TouchScopeScript in scripts.py.

local partition = require('frontier.partition')
local replies = require('frontier.replies')

partition.count('scope_version')
return replies.save_with_status()
