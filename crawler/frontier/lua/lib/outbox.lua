-- Messages for the partitions that own the URLs which this one has found: see outbox.py.
-- A message has `urls`, each {url, link score, depth, extra}, and `depths`, each {key, depth}.

local envelopes = require('frontier.envelopes')
local partition = require('frontier.partition')
local stored_names = require('frontier.stored_names')

local counters, rules = partition.counters, partition.rules

local ITEMS_PER_MESSAGE = 1000

-- By receiver.
local drafts = {}
-- By extra, since the links of a page mostly share one.
local stored_extras = {}

local function is_own(key)
  return key:byte(1) % rules.partitions == rules.partition
end

local function post(receiver)
  local by_clock = math.floor(partition.now * envelopes.SERIALS_PER_SECOND)
  local serial = math.max(counters.letters + 1, by_clock)
  counters.letters = serial -- Format 1's name for the last serial number.
  partition.count('changes')
  local header = struct.pack(envelopes.HEADER, serial, receiver)
  redis.call('RPUSH', partition.prefix .. 'outbox', header .. cmsgpack.pack(drafts[receiver]))
  drafts[receiver] = nil
end

local function send(key, kind, item)
  local receiver = key:byte(1) % rules.partitions
  drafts[receiver] = drafts[receiver] or { urls = {}, depths = {} }
  local items = drafts[receiver][kind]
  items[#items + 1] = item
  if #items == ITEMS_PER_MESSAGE then
    post(receiver)
  end
end

local function as_stored(extra)
  if not stored_extras[extra] then
    local copy = {}
    for name, value in pairs(extra) do
      copy[name] = value
    end
    stored_names.apply(copy)
    stored_extras[extra] = copy
  end
  return stored_extras[extra]
end

local function send_url(url, link_score, depth, extra)
  send(url[1], 'urls', { url, link_score, depth, extra and as_stored(extra) or false })
end

local function send_depth(key, depth)
  send(key, 'depths', { key, depth })
end

-- The message whose body starts at that byte of the envelope.
local function read(envelope, body_at)
  local message = cmsgpack.unpack(envelope:sub(body_at))
  for _, link in ipairs(message.urls) do
    local extra = link[4]
    if extra then
      stored_names.undo(extra)
    end
  end
  return message
end

partition.on_save(function()
  for receiver in pairs(drafts) do
    post(receiver)
  end
end)

return { is_own = is_own, send_url = send_url, send_depth = send_depth, read = read }
