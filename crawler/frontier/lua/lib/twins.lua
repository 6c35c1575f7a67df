-- A host with and without `www.` is one server. Each has its own queue, origins and cookies. What
-- holds back their requests is stored with the bare name, and the other reads and writes it there.

local SHARED = {
  active = true, tiers = true, gate = true, rest_until = true,
  strikes = true, struck_since = true, struck_until = true, overload = true, throttle = true,
}

local function has_www(name)
  return name:sub(1, 4) == 'www.'
end

-- The name of a host's twin, if it can have one.
local function name_for(name)
  if not has_www(name) then
    return 'www.' .. name
  end
  local bare_name = name:sub(5)
  return not has_www(bare_name) and bare_name or nil
end

-- Until they meet, each has kept its own books.
local function merge(bare, www)
  bare.active = bare.active + www.active
  for tier, leased in ipairs(www.tiers) do
    bare.tiers[tier] = bare.tiers[tier] + leased
  end
  bare.rest_until = math.max(bare.rest_until, www.rest_until)
  if www.strikes > bare.strikes then
    bare.strikes = www.strikes
    bare.struck_since, bare.struck_until = www.struck_since, www.struck_until
  end
  for field in pairs(SHARED) do
    bare[field] = bare[field] or www[field]
    www[field] = nil
  end
  bare.has_twin, www.has_twin = true, true
end

-- For two hosts that have just been loaded, in either order.
local function join(bare, www)
  if has_www(bare.name) then
    bare, www = www, bare
  end
  if not www.has_twin then
    merge(bare, www)
  end
  setmetatable(www, {
    __index = function(_, field)
      return SHARED[field] and bare[field] or nil
    end,
    __newindex = function(_, field, value)
      rawset(SHARED[field] and bare or www, field, value)
    end,
  })
end

return { name_for = name_for, join = join }
