--! use partition buckets records hosts revisits links
-- Takes in letters from outboxes, each sender's in order. Their numbers reveal repeats.
-- args: letters (pairs of sender and envelope)

for _, sent in ipairs(args.letters) do
  local mark, envelope = sent[1], sent[2]
  local number, _, body_at = struct.unpack('>I6B', envelope)
  if number > (tonumber(redis.call('HGET', prefix .. 'delivered', mark)) or 0) then
    redis.call('HSET', prefix .. 'delivered', mark, number)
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
