--! flags allow-oom
-- Only reports the status.
-- Arguments: StatusScript in scripts.py.

local replies = require('frontier.replies')

return replies.save_with_status()
