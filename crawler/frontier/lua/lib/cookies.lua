-- A small cookie jar for each host, and one for each domain that a cookie has named. All hosts of a
-- site are in one partition, and so find their domains' jars. A jar is a list, the newest first,
-- and so is a cookie: see Cookie in web/cookies.py.

local partition = require('frontier.partition')

local counters, now = partition.counters, partition.now
-- By the host, or by the domain with a dot in front.
local jars_key = partition.prefix .. 'domain_cookies'
local uses_key = partition.prefix .. 'cookie_uses'

local JAR_BYTES = 16000
-- Most servers refuse a Cookie header of 8 kB, and some sites set another cookie on every page.
-- Past this, `generic` gives up cookies, but not a site's first few, which hold its session.
local SENDABLE_BYTES, FIRST_BYTES = 6000, 1500
local JOB_BYTES, OVERHEAD_OF_JAR = 64e6, 200

local jars = {}

local function name_of(cookie)
  local host, jar, path, name = unpack(cookie)
  return table.concat({ host, jar, path, name }, '\0')
end

local function size_of(cookie)
  return #cmsgpack.pack(cookie)
end

local function is_alive(cookie)
  local host, jar, path, name, value, secure, expires = unpack(cookie) -- luacheck: no unused
  return expires > now
end

local function is_of_generic(cookie)
  local host, jar = unpack(cookie) -- luacheck: no unused
  return jar == ''
end

-- Takes out the oldest that `may_go`, until the rest fit into `most` bytes.
local function trim(cookies, most, may_go)
  local size = #cmsgpack.pack(cookies)
  local older_bytes = 0
  for i = #cookies, 1, -1 do
    if size <= most then
      return
    end
    local own_size = size_of(cookies[i])
    if may_go(cookies[i], older_bytes + own_size) then
      table.remove(cookies, i)
      size = size - own_size
    else
      older_bytes = older_bytes + own_size
    end
  end
end

-- One that replaces another takes its place.
local function with_new(old, new)
  local latest, cookies, has_grown = {}, {}, false
  for _, cookie in ipairs(new) do
    latest[name_of(cookie)] = cookie
  end
  local is_placed = {}
  for _, cookie in ipairs(old) do
    local name = name_of(cookie)
    is_placed[name] = true
    if is_alive(latest[name] or cookie) then
      cookies[#cookies + 1] = latest[name] or cookie
    end
  end
  for _, cookie in ipairs(new) do
    local name = name_of(cookie)
    if not is_placed[name] and is_alive(latest[name]) then
      table.insert(cookies, 1, latest[name])
      is_placed[name], has_grown = true, true
    end
  end
  if has_grown then
    trim(cookies, SENDABLE_BYTES, function(cookie, bytes_up_to_it)
      return is_of_generic(cookie) and bytes_up_to_it > FIRST_BYTES and not latest[name_of(cookie)]
    end)
  end
  trim(cookies, JAR_BYTES, function() return true end)
  return cookies
end

local function charge_for(owner)
  return redis.call('HSTRLEN', jars_key, owner) + OVERHEAD_OF_JAR
end

-- A jar is in the books from its first use, since format 1 began without them.
local function note_use(owner)
  if redis.call('ZADD', uses_key, now, owner) == 1 then
    partition.count('cookie_bytes', charge_for(owner))
  end
end

local function jar_of(owner)
  if not jars[owner] then
    local packed = redis.call('HGET', jars_key, owner)
    jars[owner] = packed and cmsgpack.unpack(packed) or {}
    if packed then
      note_use(owner)
    end
  end
  return jars[owner]
end

local function discard(owner)
  if redis.call('ZREM', uses_key, owner) == 1 then
    partition.count('cookie_bytes', -charge_for(owner))
  end
  partition.count('domain_jars', -redis.call('HDEL', jars_key, owner))
  jars[owner] = nil
end

local function store(owner, cookies)
  discard(owner)
  if #cookies == 0 then
    return
  end
  partition.count('domain_jars', redis.call('HSET', jars_key, owner, cmsgpack.pack(cookies)))
  note_use(owner)
  jars[owner] = cookies
  while counters.cookie_bytes > JOB_BYTES / partition.rules.partitions do
    discard(partition.first_of('cookie_uses'))
  end
end

-- Those that one response has set.
local function keep(cookies)
  local by_owner = {}
  for _, cookie in ipairs(cookies) do
    local owner = cookie[1]
    by_owner[owner] = by_owner[owner] or {}
    table.insert(by_owner[owner], cookie)
  end
  for owner, new in pairs(by_owner) do
    store(owner, with_new(jar_of(owner), new))
  end
end

-- Its own, and those of each domain that it is in. Nil if there are none.
local function for_host(host)
  if host.cookies then -- Format 1 began with a host's jar in its state.
    store(host.name, with_new(host.cookies, jar_of(host.name)))
    host.cookies = nil
  end
  if counters.domain_jars == 0 then
    return nil
  end
  local found = { unpack(jar_of(host.name)) }
  local domain = '.' .. host.name
  while domain do
    for _, cookie in ipairs(jar_of(domain)) do
      found[#found + 1] = cookie
    end
    domain = domain:match('^%.[^.]*(%..*)')
  end
  return found[1] and found
end

return { keep = keep, for_host = for_host }
