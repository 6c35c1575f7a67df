--! flags no-writes
-- Returns the URLs of `count` originals from the `first` on, with '' for those that are disowned.
-- Arguments: ListOriginalsScript in duplicates.py.

local originals = require('state.originals')
local partition = require('frontier.partition')

local args = cmsgpack.unpack(ARGV[1])

local hrefs = {}
for number = args.first, math.min(args.first + args.count, partition.counters.originals) - 1 do
  local page = originals.read(number)
  hrefs[#hrefs + 1] = page and page.href or ''
end
return cmsgpack.pack(hrefs)
