-- A small jar for each host, for the cookies that its redirects set.

local MAX_COOKIE_BYTES = 8000

local function cookie_header(host, href)
  local sent = {}
  for name, cookie in pairs(host.cookies or {}) do
    if not cookie.secure or href:sub(1, 6) == 'https:' then
      sent[#sent + 1] = name .. '=' .. cookie.value
    end
  end
  table.sort(sent)
  return sent[1] and table.concat(sent, '; ')
end

local function keep_cookie(host_name, name, value, secure)
  local host = load_host(host_name)
  if not host.cookies or #(cookie_header(host, 'https:') or '') + #value > MAX_COOKIE_BYTES then
    host.cookies = {}
  end
  host.cookies[name] = value ~= '' and { value = value, secure = secure } or nil
end
