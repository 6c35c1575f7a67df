-- Says how much the changes of scheduled pages matter. It counts from their next visit.
-- Arguments: WeighScript in schedule.py.

local entries = require('frontier.entries')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])

for i, key in ipairs(args.keys) do
  local record = records.find(key)
  local entry = record and entries.read(record)
  if entry and entry.recrawl_entry then
    entry.recrawl_entry.weight = args.weights[i]
    entries.write(record, entry)
  end
end
return replies.save_with_status()
