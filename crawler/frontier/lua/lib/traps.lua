-- Traps, judged from the pages fetched. A page is barren if an earlier page of its host had the
-- same trap signature. Its links carry the name of a suspected trap, which counts the barren pages
-- that they lead to; one page with something new clears the count. A link from any other page is
-- never cut.
--
-- Under the strategy `content`, a site that has stopped giving new content has its pages examined.
-- Such a page is also barren if the site has shown all of its wording, but for one long number.

local buckets = require('frontier.buckets')
local hosts = require('frontier.hosts')
local partition = require('frontier.partition')
local ranks = require('frontier.ranks')
local sites = require('frontier.sites')

local traps_key = partition.prefix .. 'traps'

local BARREN_UNTIL_DOUBTED, BARREN_UNTIL_CUT = 10, 100
local DRY_RUN_UNTIL_EXAMINED = 10

-- Opened when it is first needed, since many claims bring no page. Stored as `gists`.
local signatures

local function is_cut_off(record, entry)
  if record.tier ~= ranks.DOUBTFUL or record.is_budgeted or not entry.trap then
    return false
  end
  return (tonumber(redis.call('HGET', traps_key, entry.trap)) or 0) >= BARREN_UNTIL_CUT
end

local function is_examined(host)
  return partition.rules.learns_groups and sites.of(host).dry_run >= DRY_RUN_UNTIL_EXAMINED
end

local function is_worded_anew(lease, wording)
  local site = sites.of(hosts.load(lease.host))
  -- Apart, or a counter's numbers would push the words out of the table.
  local words = sites.sift(site, 'words', wording.words, true)
  local numbers = sites.sift(site, 'numbers', wording.long_numbers, true)
  return #words > 0 or #numbers > 1
end

-- Returns the trap that the page's links belong to, if any, and their tier if they are doubtful.
local function judge(outcome, lease)
  if outcome.is_redirect then
    return lease.trap, lease.tier == ranks.DOUBTFUL and ranks.DOUBTFUL or nil
  end
  if not outcome.trap_signature then
    return nil
  end
  signatures = signatures or buckets.open('gists')
  local is_new = signatures.set(outcome.trap_signature, '')
  if outcome.wording then
    is_new = is_worded_anew(lease, outcome.wording) and is_new
  end
  if is_new then
    if lease.trap then
      redis.call('HDEL', traps_key, lease.trap)
    end
    return nil
  end
  if not lease.trap then
    return outcome.pattern
  end
  -- Doubtful links go in the order of discovery, so that all kinds get a trial before the cut.
  local barren = redis.call('HINCRBY', traps_key, lease.trap, 1)
  return lease.trap, barren >= BARREN_UNTIL_DOUBTED and ranks.DOUBTFUL or nil
end

return { is_cut_off = is_cut_off, is_examined = is_examined, judge = judge }
