-- Outbox messages and receipts hold whole tables, some of whose fields format 1 calls otherwise.

local STORED_AS = { off_topic_hops = 'strays', redirect_chain = 'trail', page_state = 'memory' }

local function rename(fields, from, to)
  if fields[from] ~= nil then
    fields[to], fields[from] = fields[from], nil
  end
end

-- Both change the table that they are given.
local function apply(fields)
  for name, stored_name in pairs(STORED_AS) do
    rename(fields, name, stored_name)
  end
end

local function undo(fields)
  for name, stored_name in pairs(STORED_AS) do
    rename(fields, stored_name, name)
  end
end

return { apply = apply, undo = undo }
