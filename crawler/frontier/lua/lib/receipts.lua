-- Each worker's last claim. One that missed the reply asks again with the same token, and gets the
-- same leases.

local partition = require('frontier.partition')
local stored_names = require('frontier.stored_names')

local KEPT_SECONDS = '3600'

local function key_of(worker)
  return partition.prefix .. 'receipt:' .. worker
end

local function for_each(batch, change)
  for _, claimed in ipairs(batch) do
    change(claimed)
  end
end

-- What was claimed under the token, if that was the worker's last claim.
local function find(worker, token)
  local packed = redis.call('GET', key_of(worker))
  -- Most claims are new, and need not unpack the last.
  local receipt = packed and packed:find(token, 1, true) and cmsgpack.unpack(packed)
  if not receipt or receipt.token ~= token then
    return nil
  end
  for_each(receipt.leases, stored_names.undo)
  return receipt.leases
end

local function write(worker, token, batch)
  for_each(batch, stored_names.apply)
  local packed = cmsgpack.pack({ token = token, leases = batch })
  for_each(batch, stored_names.undo)
  redis.call('SET', key_of(worker), packed, 'EX', KEPT_SECONDS)
end

return { find = find, write = write }
