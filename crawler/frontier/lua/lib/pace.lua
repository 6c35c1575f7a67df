-- When a host may be asked again.

local hosts = require('frontier.hosts')
local partition = require('frontier.partition')

local rules, now = partition.rules, partition.now

-- The delay counts from when the server has seen a request, never from its claim.
local function note_request(host, seconds_ago)
  local delay = hosts.delay_of(host)
  if delay > 0 then
    local rested_at = now - seconds_ago + delay * (1 + rules.jitter * math.random())
    host.rest_until = math.max(host.rest_until, rested_at)
  end
end

return { note_request = note_request }
