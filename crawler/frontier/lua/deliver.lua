--! use partition buckets records hosts revisits links
-- Takes in letters from another partition's outbox, in order. Their numbers reveal repeats.
-- args: sender, letters

local mark = 'delivered:' .. args.sender
for _, envelope in ipairs(args.letters) do
  local number, _, body_at = struct.unpack('>I6B', envelope)
  if number > state[mark] then
    state[mark] = number
    count('changes')
    local letter = cmsgpack.unpack(envelope:sub(body_at))
    for _, link in ipairs(letter.urls) do
      add_url(link[1], link[2], link[3], link[4])
    end
    for _, lowered in ipairs(letter.depths) do
      lower_depth(find_record(lowered[1]), lowered[2])
    end
  end
end
return reply()
