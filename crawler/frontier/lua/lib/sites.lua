-- What the hosts of a site share under the strategy `content`:
--
--   pages         its fetches
--   dry_run       those since the last that gave new content
--   lines, words, numbers   how many hashes have been added to each table: see seen_marks.lua

local partition = require('frontier.partition')
local seen_marks = require('frontier.seen_marks')

local prefix = partition.prefix

local loaded = {}

local function of(host)
  local name = host.groups and host.groups[1] or host.name
  if not loaded[name] then
    local packed = redis.call('HGET', prefix .. 'sites', name)
    local pages, dry_run, lines, words, numbers = 0, 0, 0, 0, 0
    if packed then
      pages, dry_run, lines, words, numbers = cmsgpack.unpack(packed)
    end
    loaded[name] = {
      name = name, pages = pages, dry_run = dry_run, lines = lines, words = words,
      numbers = numbers,
    }
  end
  return loaded[name]
end

-- The positions of those `marks` that are not yet among its 'lines', 'words' or 'numbers'.
local function sift(site, among, marks, keeps)
  if #marks == 0 then
    return {}
  end
  local new = seen_marks.sift(prefix .. among .. ':' .. site.name, site[among], marks, keeps)
  site[among] = site[among] + (keeps and #new or 0)
  site.has_changed = true
  return new
end

partition.on_save(function()
  for name, site in pairs(loaded) do
    if site.has_changed then
      local packed = cmsgpack.pack(site.pages, site.dry_run, site.lines, site.words, site.numbers)
      redis.call('HSET', prefix .. 'sites', name, packed)
    end
  end
end)

return { of = of, sift = sift }
