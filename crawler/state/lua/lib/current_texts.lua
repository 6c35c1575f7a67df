-- For each page that has changed or gone: the hash of its text, if this partition has that text.

local buckets = require('frontier.buckets')
local hashes = require('state.hashes')
local partition = require('frontier.partition')

local texts = buckets.open('current_texts')

local function of(href)
  return partition.counters.current_texts_size > 0 and texts.get(hashes.of(href))
end

local function retire(href)
  texts.set(hashes.of(href), '')
end

-- Returns whether the page has ever changed or gone.
local function note(href, exact)
  if not of(href) then
    return false
  end
  texts.set(hashes.of(href), exact)
  return true
end

-- Whether the page still has the text with this hash.
local function holds(href, exact)
  local current = of(href)
  return not current or current == exact
end

return { retire = retire, note = note, holds = holds }
