-- Schedules URLs that failed before the job had a revisit policy.
-- Arguments: EnrolFailedScript in schedule.py.

local UrlState = require('frontier.url_state')
local entries = require('frontier.entries')
local records = require('frontier.records')
local replies = require('frontier.replies')
local revisits = require('frontier.revisits')

local args = cmsgpack.unpack(ARGV[1])

for _, key in ipairs(args.keys) do
  local record = records.find(key)
  if record and record.state == UrlState.FAILED then
    local entry = entries.read(record)
    if not entry.recrawl_entry then
      revisits.enrol_failed(record, entry)
    end
  end
end
return replies.save_with_status()
