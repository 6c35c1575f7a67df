-- The partition's share of max_pages, and each host's of max_host_pages.
--
-- A URL uses the budget once, when it is first leased to be fetched. From then on it `is_budgeted`,
-- and it is pending until its fetch has ended. Format 1 stores the budget used as `paid`, the
-- budget pending as `owed`, and what has been released to the job's ledger as `returned`.

local partition = require('frontier.partition')

local counters, rules, count = partition.counters, partition.rules, partition.count

local function unused()
  return counters.granted - counters.returned - counters.paid
end

local function has_room()
  return not rules.max_pages or unused() > 0
end

local function used_by(host)
  return host.paid
end

local function is_capped(host)
  return rules.max_host_pages and host.paid >= rules.max_host_pages
end

local function use(record, host)
  record.is_budgeted = true
  host.paid = host.paid + 1
  count('paid')
  count('owed')
end

-- For a URL that needs no share of its own: an asset, a revisit, or one that has had its share.
local function admit(record)
  record.is_budgeted = true
  count('owed')
end

local function end_pending()
  count('owed', -1)
end

local function refund(host)
  host.paid = host.paid - 1
  count('paid', -1)
end

local function release_unused()
  count('returned', math.max(unused(), 0))
end

return {
  has_room = has_room,
  used_by = used_by,
  is_capped = is_capped,
  use = use,
  admit = admit,
  end_pending = end_pending,
  refund = refund,
  release_unused = release_unused,
}
