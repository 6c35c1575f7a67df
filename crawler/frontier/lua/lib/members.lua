-- The members of a host's queue and of a set of ready hosts. Redis breaks ties by bytes, so each
-- begins with a URL's discovery number.

local NUMBER, NUMBER_BYTES, MEMBER = '>I5', 5, '>I5c0'

local function of_number(number)
  return struct.pack(NUMBER, number)
end

local function of_url(record)
  return struct.pack(MEMBER, record.number, record.key)
end

-- `number` is that of its next URL.
local function of_host(name, number)
  return struct.pack(MEMBER, number, name)
end

local function number_in(member)
  return (struct.unpack(NUMBER, member))
end

-- The URL's key, or the host's name.
local function name_in(member)
  return member:sub(NUMBER_BYTES + 1)
end

return {
  NUMBER_BYTES = NUMBER_BYTES,
  of_number = of_number,
  of_url = of_url,
  of_host = of_host,
  number_in = number_in,
  name_in = name_in,
}
