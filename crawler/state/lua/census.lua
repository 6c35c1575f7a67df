--! flags no-writes
-- Of some buckets of records, those that have been fetched at some locations: for each its key, its
-- state and its page state. Returns nil past the last bucket. Splits move records only onward.
-- Arguments: CensusScript in losses.py.

local UrlState = require('frontier.url_state')
local entries = require('frontier.entries')
local partition = require('frontier.partition')
local records = require('frontier.records')

local args = cmsgpack.unpack(ARGV[1])
local counters = partition.counters

local is_wanted = {}
for _, location in ipairs(args.locations or {}) do
  is_wanted[location] = true
end

local function row_of(record)
  local recrawl_entry = counters.watched > 0 and entries.read(record).recrawl_entry
  if recrawl_entry and recrawl_entry.seen_at then
    -- It is done, even while it waits for a revisit.
    return { record.key, UrlState.DONE, recrawl_entry.page_state }
  end
  return record.state >= UrlState.DONE and { record.key, record.state, '' }
end

local last = math.min(args.first + args.count, 2 ^ counters.records_bits + counters.records_split)
if args.first >= last then
  return cmsgpack.pack(nil)
end
local rows = {}
for bucket = args.first, last - 1 do
  for _, key in ipairs(redis.call('HKEYS', partition.prefix .. 'records:' .. bucket)) do
    local record = records.find(key)
    if not args.locations or is_wanted[record.location or 0] then
      rows[#rows + 1] = row_of(record) or nil
    end
  end
end
return cmsgpack.pack(rows)
