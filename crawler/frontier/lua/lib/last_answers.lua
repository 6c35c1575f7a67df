-- An origin's last answers, for as long as they may be the beginning of a wall; and taking back
-- what was made of them. Each is a list, since a host's state is packed for every script.

local UrlState = require('frontier.url_state')
local budget = require('frontier.budget')
local entries = require('frontier.entries')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local records = require('frontier.records')
local revisits = require('frontier.revisits')

local count = partition.count

local SIGNATURE, KEY, COMMITTED_AT, UNDOING = 1, 2, 3, 4
-- In an undoing.
local CHAIN, TARGET = 3, 7
local MOST_KEPT = 100

-- What it takes to undo a commit.
local function undoing_of(record, outcome)
  local entry = entries.read(record)
  return {
    entry.href,
    outcome.host_answer.at,
    entry.redirect_chain or false,
    entry.recrawl_entry and entry.recrawl_entry.page_state or '',
    outcome.is_redirect,
    outcome.junk or false,
    outcome.is_redirect and outcome.links[1] and outcome.links[1][1] or false,
  }
end

-- Call before the outcome is applied.
local function add(origin, record, outcome)
  local answers = origin.answers or {}
  local has_effect = outcome.result == 'done' or outcome.page_state
  local undoing = has_effect and undoing_of(record, outcome) or nil
  answers[#answers + 1] = { outcome.host_answer.signature, record.key, partition.now, undoing }
  if #answers > MOST_KEPT then
    table.remove(answers, 1)
  end
  origin.answers = answers
end

-- Another answer ends a run, unless its request was under way before that began.
local function end_runs(origin, signature, sent_at)
  local kept = {}
  for _, each in ipairs(origin.answers or {}) do
    if each[SIGNATURE] == signature or each[COMMITTED_AT] > sent_at then
      kept[#kept + 1] = each
    end
  end
  origin.answers = kept[1] and kept or nil
end

-- How many have the signature, and whether any of them was for another URL than `key`.
local function tally(answers, signature, key)
  local alike, has_other = 0, false
  for _, each in ipairs(answers or {}) do
    if each[SIGNATURE] == signature then
      alike = alike + 1
      has_other = has_other or each[KEY] ~= key
    end
  end
  return alike, has_other
end

local function undo(record, host, undoing)
  local href, fetched_at, redirect_chain, page_state, is_redirect, junk = unpack(undoing)
  local entry = entries.read(record)
  if entry.recrawl_entry then
    revisits.restore(entry.recrawl_entry, page_state)
  else
    entry = { host = host.name, href = href, redirect_chain = redirect_chain or nil }
    count('unwatched', -1)
  end
  if page_state == '' then
    count('signposts', is_redirect and -1 or 0)
    if junk and redis.call('HINCRBY', partition.prefix .. 'junk', junk, -1) <= 0 then
      redis.call('HDEL', partition.prefix .. 'junk', junk)
    end
  end
  entry.retracts = fetched_at
  entries.write(record, entry)
end

local function put_back(host, each)
  local record = records.find(each[KEY])
  if not record then
    return
  end
  if record.state == UrlState.FAILED then
    records.take_back(record, 'failed')
  elseif record.state ~= UrlState.DONE then
    return
  elseif each[UNDOING] then
    undo(record, host, each[UNDOING])
  elseif not entries.read(record).recrawl_entry then
    return -- It has been fetched again since.
  end
  budget.admit(record)
  queues.enqueue(record, host.name)
end

-- The key need not be the chain's last: that of a seed's revisit ends with a mark.
local function came_from(redirect_chain, source_key)
  return redirect_chain and redirect_chain:find(source_key, 1, true)
end

-- A URL that is known only from a wall's redirect is the wall's own page.
local function refuse_target(host, answers, source_key, target_key)
  local record = records.find(target_key)
  if not record then
    return
  end
  for _, each in ipairs(answers) do
    local redirect_chain = each[KEY] == target_key and each[UNDOING] and each[UNDOING][CHAIN]
    if came_from(redirect_chain, source_key) then
      put_back(host, each)
    end
  end
  local entry = entries.read(record)
  if came_from(entry.redirect_chain, source_key) then
    entry.refusal = 'a wall redirects here'
    entries.write(record, entry)
  end
end

-- Queues the URLs that got this answer again.
local function take_back(host, answers, signature)
  for _, each in ipairs(answers or {}) do
    if each[SIGNATURE] == signature then
      put_back(host, each)
      if each[UNDOING] and each[UNDOING][TARGET] then
        refuse_target(host, answers, each[KEY], each[UNDOING][TARGET])
      end
    end
  end
end

return { add = add, end_runs = end_runs, tally = tally, take_back = take_back }
