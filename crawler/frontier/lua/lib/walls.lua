-- Finds an origin that has begun to give one answer for every URL: see worker/steps/walls.py.
--
-- After a few answers alike, a control page is fetched under the origin's next lease. If that is
-- served, the answer is cleared. If not, the URLs that got it are put back, and the host rests as
-- for a 503, until it gives another answer or is given up. An origin's fields:
--
--   answers, controls  see last_answers.lua and control_pages.lua
--   doubt              the control page that is to be fetched, and the signature in question
--   cleared            for a few signatures: how many in a row raise a doubt again
--   excused            by the key of a URL that is held: the answers that were cleared with it
--   wall               while it stands: since when, its reason, and the turns taken
--   wall_signature     kept after the origin is given up, so that it is known at first sight

local control_pages = require('frontier.control_pages')
local entries = require('frontier.entries')
local last_answers = require('frontier.last_answers')
local partition = require('frontier.partition')
local politeness = require('frontier.politeness')

local rules, now = partition.rules, partition.now

local ALIKE_UNTIL_DOUBTED, MOST_ALIKE = 3, 64
-- With no control page, only their number tells a wall from a closed folder.
local REFUSALS_UNTIL_WALLED = 30
local MOST_CLEARED = 8
-- Waiting seldom ends a challenge, or opens a host that never was open.
local PATIENCE_WITH_CHALLENGES, PATIENCE_WITH_CLOSED_HOSTS = 15, 60

local function clear(origin, signature)
  local cleared, size = origin.cleared or {}, 0
  for _ in pairs(cleared) do
    size = size + 1
  end
  if size >= MOST_CLEARED and not cleared[signature] then
    cleared[next(cleared)] = nil
  end
  cleared[signature] = math.min(2 * (cleared[signature] or ALIKE_UNTIL_DOUBTED), MOST_ALIKE)
  origin.cleared = cleared
  if origin.wall_signature == signature then
    origin.wall_signature = nil
  end
end

-- The control pages that can tell: not one that always had this answer, nor the only suspect.
local function controls_for(origin, origin_name, signature)
  local telling = {}
  for _, page in ipairs(control_pages.of(origin, origin_name)) do
    local _, has_other = last_answers.tally(origin.answers, signature, page.key)
    if page.signature ~= signature and (has_other or origin.wall) then
      telling[#telling + 1] = page
    end
  end
  return telling
end

local function strike(host, origin)
  politeness.strike(host, origin, origin.wall.reason, origin.wall.patience)
  if origin.dead_until > now then
    origin.wall, origin.answers = nil, nil
  end
end

local function raise_wall(host, origin, signature, host_answer)
  local reason, patience = 'host gives one answer for every URL', rules.patience
  if host_answer.refusal and host_answer.signature == 'notice' then
    reason = host_answer.refusal
  elseif host_answer.refusal then
    reason = 'host keeps answering ' .. host_answer.refusal
  end
  if host_answer.is_challenge then
    patience = math.min(patience, PATIENCE_WITH_CHALLENGES)
  elseif not origin.controls then
    patience = math.min(patience, PATIENCE_WITH_CLOSED_HOSTS)
  end
  origin.wall = { since = now, reason = reason, patience = patience, turns = 0 }
  origin.wall_signature, origin.doubt = signature, nil
  if origin.cleared then
    origin.cleared[signature] = nil
  end
  last_answers.take_back(host, origin.answers, signature)
  origin.answers = nil
  strike(host, origin)
end

local function judge_control(host, origin, host_answer)
  local doubt, signature = origin.doubt, host_answer.signature
  local _, is_shared = last_answers.tally(origin.answers, signature, doubt.page.key)
  if is_shared and signature ~= doubt.page.signature then
    raise_wall(host, origin, signature, host_answer)
  elseif host_answer.refusal or signature == doubt.signature then
    raise_wall(host, origin, doubt.signature, host_answer)
  else
    clear(origin, doubt.signature)
    if doubt.held then
      origin.excused = origin.excused or {}
      origin.excused[doubt.held] = { doubt.signature, origin.answers }
    end
    origin.doubt, origin.answers = nil, nil
  end
end

-- If the held URL now has another answer, a wall came and went before the control page was asked.
local function review_excuse(host, origin, key, signature)
  local its_signature, answers = unpack(origin.excused[key])
  origin.excused[key] = nil
  if signature ~= its_signature then
    origin.cleared[its_signature] = nil
    last_answers.take_back(host, answers, its_signature)
  end
end

-- How many of these answers in a row raise a doubt.
local function tolerance_for(origin, outcome)
  local host_answer = outcome.host_answer
  local allowed = origin.cleared and origin.cleared[host_answer.signature]
  if host_answer.is_held and not allowed then
    return 1
  elseif host_answer.is_variant then
    return MOST_ALIKE
  elseif allowed then
    return allowed
  end
  -- A URL that is retried brings the doubt forward, so that it still has a try left.
  return ALIKE_UNTIL_DOUBTED - (outcome.result == 'retry' and 1 or 0)
end

local function consider_doubt(host, origin, lease, outcome)
  local host_answer = outcome.host_answer
  local signature = host_answer.signature
  local held = host_answer.is_held and outcome.key or nil
  if origin.doubt then
    if signature == origin.doubt.signature then
      origin.doubt.held = origin.doubt.held or held
    end
    return
  end
  local alike = last_answers.tally(origin.answers, signature)
  if alike < tolerance_for(origin, outcome) then
    return
  end
  local page = controls_for(origin, lease.origin, signature)[1]
  -- Pages that were all alike before may well change alike.
  local was_varied = not lease.is_revisit or #(origin.controls or {}) > 1
  if page and (host_answer.refusal or was_varied) then
    origin.doubt = { page = page, signature = signature, held = held }
  elseif not host_answer.refusal then
    clear(origin, signature)
    origin.answers = nil
  elseif alike >= REFUSALS_UNTIL_WALLED then
    raise_wall(host, origin, signature, host_answer)
  end
end

-- Returns whether the answer is the wall's.
local function note_behind_wall(host, origin, host_answer, sent_at)
  local is_wall = host_answer.refusal or host_answer.signature == origin.wall_signature
  if sent_at < origin.wall.since then
    return is_wall
  end
  if is_wall or host_answer.is_held then
    strike(host, origin)
  elseif not host_answer.is_aside then
    origin.wall = nil
  end
  return is_wall
end

-- Whether it was under way when the wall was found, and is the wall's answer or its own page.
local function is_late(record, outcome, is_wall)
  if outcome.host_answer.is_control then
    return false
  end
  local is_own_page = outcome.result == 'done' and entries.read(record).refusal
  return is_own_page or (is_wall and not outcome.host_answer.is_held)
end

-- Call before the outcome is applied. Returns whether `take_back` must follow that.
local function note(host, origin, record, lease, outcome)
  local host_answer, fetch_status = outcome.host_answer, outcome.fetch_status
  local signature = host_answer.signature
  local sent_at = now - (outcome.seen_ago or 0) - (fetch_status and fetch_status.latency or 0)
  if origin.wall then
    local is_wall = note_behind_wall(host, origin, host_answer, sent_at)
    if is_late(record, outcome, is_wall) then
      last_answers.add(origin, record, outcome)
      return true
    end
    return false
  end
  if host_answer.is_control then
    if origin.doubt then
      judge_control(host, origin, host_answer)
    end
    return false
  end
  if origin.excused and origin.excused[record.key] then
    review_excuse(host, origin, record.key, signature)
  end
  if not (host_answer.refusal or host_answer.is_aside or origin.doubt) then
    last_answers.end_runs(origin, signature, sent_at)
  end
  if signature ~= '' then
    last_answers.add(origin, record, outcome)
    consider_doubt(host, origin, lease, outcome)
    if origin.wall then
      last_answers.add(origin, record, outcome)
      return true
    end
  end
  local is_sound = outcome.result == 'done' or lease.is_revisit
  if host_answer.control and is_sound then
    control_pages.offer(origin, lease.origin, record, host_answer.control)
  end
  return false
end

-- For a URL that was under way when the wall was found.
local function take_back(host, origin, signature)
  last_answers.take_back(host, origin.answers, signature)
  origin.answers = nil
end

-- Behind a wall, control pages take turns with other URLs: either kind alone may be closed.
local function control_due(origin, origin_name)
  local wall = origin.wall
  if not wall then
    return origin.doubt and origin.doubt.page
  end
  wall.turns = wall.turns + 1
  local pages = controls_for(origin, origin_name, origin.wall_signature)
  if wall.turns % 2 == 0 and pages[1] then
    return pages[wall.turns / 2 % #pages + 1]
  end
  return nil
end

-- Tells the worker what it must know of walls, or has it fetch a control page in the URL's place.
local function brief(host, origin, claimed)
  local page = control_due(origin, politeness.origin_name(claimed.href))
  if page then
    claimed.is_control = true
    claimed.href, claimed.payload, claimed.tries = page.href, page.payload, 0
    claimed.role, claimed.redirect_chain, claimed.page_state = nil, nil, nil
    host.gate, claimed.holds_gate = claimed.key, false
    return
  end
  claimed.controls = origin.controls
  claimed.wall = origin.wall_signature
  claimed.is_walled = origin.wall and true
  if origin.cleared then
    claimed.cleared = {}
    for signature in pairs(origin.cleared) do
      claimed.cleared[#claimed.cleared + 1] = signature
    end
  end
end

return { note = note, take_back = take_back, brief = brief }
