-- The spiders' requests that this script has found to be known already. They go out with the
-- status: see worker/dropped.py.

local count, payloads = 0, nil

local function note(extra)
  if extra.if_known == 'ignore' then
    return
  end
  count = count + 1
  if extra.if_known == 'return' then
    payloads = payloads or {}
    payloads[#payloads + 1] = extra.payload
  end
end

local function add_to(status)
  if count > 0 then
    status.duplicates, status.dropped = count, payloads
  end
end

return { note = note, add_to = add_to }
