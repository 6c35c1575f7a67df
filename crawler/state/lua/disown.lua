-- The pages with these numbers are no longer stored, and so nobody's original.
-- Arguments: DisownScript in duplicates.py.

local originals = require('state.originals')

local args = cmsgpack.unpack(ARGV[1])

for _, number in ipairs(args.numbers) do
  originals.disown(number)
end
return cmsgpack.pack(#args.numbers)
