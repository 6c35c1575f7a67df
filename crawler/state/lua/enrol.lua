-- Schedules pages that were fetched before the job had a revisit policy.
-- Arguments: EnrolScript in schedule.py.

local UrlState = require('frontier.url_state')
local entries = require('frontier.entries')
local graph = require('frontier.graph')
local partition = require('frontier.partition')
local records = require('frontier.records')
local replies = require('frontier.replies')
local revisits = require('frontier.revisits')

local args = cmsgpack.unpack(ARGV[1])

for _, enrolment in ipairs(args.pages) do
  local key, host, href = unpack(enrolment.url)
  local record = records.find(key)
  if record and record.state == UrlState.DONE and not entries.read(record).recrawl_entry then
    local entry = { host = host, href = href, role = enrolment.role }
    revisits.enrol(record, entry, enrolment.seen, args.pace)
    if enrolment.row then
      graph.write_row(key, enrolment.row)
    end
    partition.count('changes')
  end
end
return replies.save_with_status()
