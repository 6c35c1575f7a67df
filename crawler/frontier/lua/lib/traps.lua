-- Traps, judged from the pages fetched. A page is barren if an earlier page of its host had the
-- same gist. Its links carry the name of a suspected trap, which counts the barren pages that they
-- lead to; one page with something new clears the count. A link from any other page is never cut.

local BARREN_UNTIL_DOUBTED, BARREN_UNTIL_CUT = 10, 100

local gists = bucket_table('gists')

local function is_cut_off(record, entry)
  return record.tier == DOUBTFUL and not record.paid and entry.trap
    and (tonumber(redis.call('HGET', prefix .. 'traps', entry.trap)) or 0) >= BARREN_UNTIL_CUT
end

-- Returns the trap that the page's links belong to, if any, and their tier.
local function judge_page(outcome, trap, tier)
  if outcome.is_redirect then
    return trap, tier == DOUBTFUL and tier or nil
  end
  if not outcome.gist then
    return
  end
  if gists.set(outcome.gist, '') then
    if trap then
      redis.call('HDEL', prefix .. 'traps', trap)
    end
    return
  end
  if not trap then
    return outcome.pattern
  end
  -- Doubtful links go in the order of discovery, so that all kinds get a trial before the cut.
  local barren = redis.call('HINCRBY', prefix .. 'traps', trap, 1)
  return trap, barren >= BARREN_UNTIL_DOUBTED and DOUBTFUL or nil
end
