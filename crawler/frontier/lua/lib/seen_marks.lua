-- The hashes that a site's pages have shown, in a string of bounded size that forgets the oldest.
-- A hash picks a cell, which holds one byte of each of the last four that were new to it.
-- replay/seen_marks.py has the same table.

local FIRST_CELLS, MOST_CELLS, CELL_BYTES = 256, 2 ^ 16, 4

local function holds(cell, tag)
  while cell > 0 do
    local last = cell % 256
    if last == tag then
      return true
    end
    cell = (cell - last) / 256
  end
  return false
end

-- `count` is how many have been added so far. A table that is appended to itself has twice the
-- cells, and each hash is still in the one that it picks.
local function cells_of(key, count)
  local cells = redis.call('STRLEN', key) / CELL_BYTES
  if cells == 0 then
    redis.call('SETRANGE', key, FIRST_CELLS * CELL_BYTES - 1, '\0')
    return FIRST_CELLS
  elseif count > cells and cells < MOST_CELLS then
    redis.call('APPEND', key, redis.call('GET', key))
    return 2 * cells
  end
  return cells
end

-- Returns the positions of the `marks` that are new, and adds those if it `keeps` them.
local function sift(key, count, marks, keeps)
  local cells, reads = cells_of(key, count), {}
  for i, mark in ipairs(marks) do
    reads[3 * i - 2], reads[3 * i - 1] = 'GET', 'u32'
    reads[3 * i] = string.format('#%d', mark % cells)
  end
  local new, writes = {}, {}
  for i, cell in ipairs(redis.call('BITFIELD', key, unpack(reads))) do
    local tag = math.floor(marks[i] / MOST_CELLS) % 255 + 1
    if not holds(cell, tag) then
      local at = 4 * #new
      writes[at + 1], writes[at + 2], writes[at + 3] = 'SET', 'u32', reads[3 * i]
      writes[at + 4] = string.format('%d', cell % 2 ^ 24 * 256 + tag)
      new[#new + 1] = i
    end
  end
  if keeps and #new > 0 then
    redis.call('BITFIELD', key, unpack(writes))
  end
  return new
end

return { sift = sift }
