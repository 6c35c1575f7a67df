-- A small cookie jar for each host, and one for each domain that a cookie has named. All hosts of a
-- site are in one partition, and so find their domains' jars. A cookie is a list: see Cookie in
-- web/cookies.py.

local hosts = require('frontier.hosts')
local partition = require('frontier.partition')

local MAX_BYTES = 16000

-- The newest comes first, and the oldest make room.
local function with_cookie(cookies, cookie)
  local host, jar, path, name = unpack(cookie)
  local kept = { cookie }
  local size = #cmsgpack.pack(cookie)
  for _, old in ipairs(cookies or {}) do
    size = size + #cmsgpack.pack(old)
    local is_replaced = old[1] == host and old[2] == jar and old[3] == path and old[4] == name
    if not is_replaced and size <= MAX_BYTES then
      kept[#kept + 1] = old
    end
  end
  return kept
end

-- `domain` starts with a dot.
local function jar_of(domain)
  local packed = redis.call('HGET', partition.prefix .. 'domain_cookies', domain)
  return packed and cmsgpack.unpack(packed)
end

local function keep(cookie)
  local owner = cookie[1]
  if owner:sub(1, 1) == '.' then
    local jar = cmsgpack.pack(with_cookie(jar_of(owner), cookie))
    local new_jars = redis.call('HSET', partition.prefix .. 'domain_cookies', owner, jar)
    partition.count('domain_jars', new_jars)
  else
    local host = hosts.load(owner)
    host.cookies = with_cookie(host.cookies, cookie)
  end
end

-- Its own, and those of each domain that it is in. Nil if there are none.
local function for_host(host)
  if partition.counters.domain_jars == 0 then
    return host.cookies
  end
  local found = { unpack(host.cookies or {}) }
  local domain = '.' .. host.name
  while domain do
    for _, cookie in ipairs(jar_of(domain) or {}) do
      found[#found + 1] = cookie
    end
    domain = domain:match('^%.[^.]*(%..*)')
  end
  return found[1] and found
end

return { keep = keep, for_host = for_host }
