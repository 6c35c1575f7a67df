-- Leases URLs out of turn, for outcomes that a page log has. It adds those that are unknown.
-- Arguments: RestoreScript in restoring.py.

local UrlState = require('frontier.url_state')
local budget = require('frontier.budget')
local entries = require('frontier.entries')
local graph = require('frontier.graph')
local hosts = require('frontier.hosts')
local leases = require('frontier.leases')
local links = require('frontier.links')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local records = require('frontier.records')
local replies = require('frontier.replies')

local args = cmsgpack.unpack(ARGV[1])
local prefix = partition.prefix

-- The same for all, so that a rebuild takes over the leases of one that was interrupted.
local TOKEN = 'restored'

local function add(url, depth, role)
  links.add(url, 0, depth) -- With no role, since its key is final.
  local record = records.find(url[1])
  if role then
    entries.write(record, { host = url[2], href = url[3], role = role })
  end
  if role == 'asset' then
    budget.admit(record)
  end
  return record
end

local function open_lease(record, entry, score, was_refused)
  local host = hosts.load(entry.host)
  queues.remove(record, host.name)
  redis.call('ZREM', prefix .. 'later', record.key)
  redis.call('ZREM', prefix .. 'held', record.key)
  if not (record.is_budgeted or was_refused) then
    budget.use(record, host)
  end
  -- A page cannot spend cash that it has not got.
  if partition.rules.merge == 'cash' then
    score = math.min(score, record.score)
  else
    record.score = score
  end
  local lease = {
    token = TOKEN,
    task = 'fetch',
    host = host.name,
    score = score,
    trap = entry.trap,
    is_free = entry.role == 'asset',
  }
  records.move(record, UrlState.LEASED)
  leases.save(record.key, lease)
  return lease
end

local function lease_out(url, depth, score, role, was_refused)
  local record = records.find(url[1]) or add(url, depth, role)
  local entry = entries.read(record)
  local lease = leases.find(record.key, TOKEN)
  if not lease and record.state < UrlState.LEASED and not entry.recrawl_entry then
    graph.lower_depth(record, depth)
    lease = open_lease(record, entry, score, was_refused)
  end
  if not lease then
    return nil
  end
  leases.extend(record.key, args.lease_seconds)
  local claimed = {
    key = record.key,
    token = TOKEN,
    task = 'fetch',
    host = entry.host,
    href = url[3],
    role = entry.role,
    redirect_chain = entry.redirect_chain,
    seed = entry.seed,
    score = lease.score,
    depth = record.depth,
    tries = 0,
    inherited = record.history,
    off_topic_hops = record.off_topic_hops,
    suspect = false,
    holds_gate = false,
  }
  return claimed
end

local batch = {}
for _, logged in ipairs(args.pages) do
  local url, depth, score, role, was_refused = unpack(logged)
  batch[#batch + 1] = lease_out(url, depth, score, role, was_refused)
end
return replies.save_with_status(batch)
