-- Ends the wait of a slice of the hosts that were given up. Returns how many.
-- Arguments: ReopenScript in given_up.py.

local hosts = require('frontier.hosts')
local partition = require('frontier.partition')
local politeness = require('frontier.politeness')
local replies = require('frontier.replies')

local names = redis.call('SPOP', partition.prefix .. 'given_up', partition.SLICE)
for _, name in ipairs(names) do
  politeness.reopen(hosts.load(name), true)
end
return replies.save_with_status(#names)
