-- A small cookie jar for each host. A cookie is a list: see Cookie in web/cookies.py.

local hosts = require('frontier.hosts')

local MAX_BYTES = 16000

-- The newest comes first, and the oldest make room.
local function keep(cookie)
  local host, jar, path, name = unpack(cookie)
  local owner = hosts.load(host)
  local kept = { cookie }
  local size = #cmsgpack.pack(cookie)
  for _, old in ipairs(owner.cookies or {}) do
    size = size + #cmsgpack.pack(old)
    local is_replaced = old[2] == jar and old[3] == path and old[4] == name
    if not is_replaced and size <= MAX_BYTES then
      kept[#kept + 1] = old
    end
  end
  owner.cookies = kept
end

return { keep = keep }
