-- A small cookie jar for each host. A cookie is {host, jar, path, name, value, secure, expires}.

local MAX_COOKIE_BYTES = 16000

local function keep_cookie(cookie)
  local host = load_host(cookie[1])
  local kept, size = { cookie }, #cmsgpack.pack(cookie)
  for _, old in ipairs(host.cookies or {}) do
    size = size + #cmsgpack.pack(old)
    local is_replaced = old[2] == cookie[2] and old[3] == cookie[3] and old[4] == cookie[4]
    if not is_replaced and size <= MAX_COOKIE_BYTES then
      kept[#kept + 1] = old
    end
  end
  host.cookies = kept
end
