-- Fields for the tables of buckets.lua.

-- Eight bytes.
local function of(text)
  local hash = redis.sha1hex(text)
  return struct.pack('>I4I4', tonumber(hash:sub(1, 8), 16), tonumber(hash:sub(9, 16), 16))
end

return { of = of }
