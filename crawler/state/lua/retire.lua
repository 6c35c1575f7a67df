-- What these URLs have said is no longer anyone's original: see match.lua.
-- Arguments: RetireScript in duplicates.py.

local current_texts = require('state.current_texts')
local partition = require('frontier.partition')

local args = cmsgpack.unpack(ARGV[1])

for _, href in ipairs(args.hrefs) do
  current_texts.retire(href)
end
partition.save()
return cmsgpack.pack(#args.hrefs)
