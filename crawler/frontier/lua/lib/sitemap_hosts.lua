-- A host that keeps another's sitemaps, as a CDN does, has none of their URLs to wait for. It goes
-- by the other's progress instead. It has these fields:
--
--   client        the one host whose sitemaps it keeps; false if that is itself, or several
--   client_due    at how many pages of that host it reads the next

local host_queues = require('frontier.host_queues')
local ranks = require('frontier.ranks')

-- With fewer URLs waiting, a client needs more.
local ENOUGH_WAITING = 100

local function note_named(keeper, owner_name)
  local is_only = keeper.client == nil or keeper.client == owner_name
  keeper.client = is_only and owner_name ~= keeper.name and owner_name
end

local function note_read(keeper, client, listed)
  keeper.client_due = client.paid + listed / 2
end

-- Never for a client that may make no progress, since the wait would not end.
local function is_supplied(keeper, client)
  if client.client or client.paid >= (keeper.client_due or 0) then
    return false
  end
  local _, rank = host_queues.first(client.name)
  return host_queues.size(client.name) >= ENOUGH_WAITING
    and (ranks.is_grouped(rank) or ranks.is_worth_fetching(rank))
end

return { note_named = note_named, note_read = note_read, is_supplied = is_supplied }
