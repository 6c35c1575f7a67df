-- A URL that was done, and whose page has gone from the job's files. Its entry went when it was
-- done, so it is LOST until a link, a seed or a page log names it. It is then fetched with no
-- second share of the budget, and passes on only the cash that it has got since.

local UrlState = require('frontier.url_state')
local budget = require('frontier.budget')
local entries = require('frontier.entries')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local records = require('frontier.records')

local count = partition.count

local function enqueue(record, host_name)
  budget.admit(record)
  queues.enqueue(record, host_name)
end

local function lose(record)
  local entry = entries.read(record)
  if entry.recrawl_entry then
    entry.recrawl_entry.page_state = '' -- So that its next visit stores it as new.
    entries.write(record, entry)
    if record.state == UrlState.DONE then
      enqueue(record, entry.host)
    end
  elseif record.state == UrlState.DONE then
    records.move(record, UrlState.LOST)
    count('unwatched', -1)
    count('losses')
  end
end

local function refetch(record, url, extra)
  local host, href = url[2], url[3]
  entries.write(record, {
    host = host,
    href = href,
    redirect_chain = extra.redirect_chain,
    payload = extra.payload,
    slot = extra.slot,
    role = extra.role ~= 'listed' and extra.role or nil,
  })
  record.is_refetch = true
  enqueue(record, host)
end

-- Takes from the outcome of a refetch what the first fetch has counted already.
local function discount(record, lease, outcome)
  lease.is_refetch = true
  outcome.drops, outcome.junk, outcome.is_on_topic, outcome.trap_signature = {}, nil, nil, nil
  if outcome.result == 'done' then
    count('signposts', (outcome.is_redirect or outcome.is_sitemap) and -1 or 0)
    record.is_refetch = false
  end
end

return { lose = lose, refetch = refetch, discount = discount }
