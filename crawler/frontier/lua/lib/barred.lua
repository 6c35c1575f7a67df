-- A URL that robots.txt has barred waits until that file is due to be read again. It has no share
-- of the revisits, since a site may bar far more URLs than it has pages, and it comes back as it
-- first came: in its order, and within max_pages.

local budget = require('frontier.budget')
local entries = require('frontier.entries')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local records = require('frontier.records')

local prefix = partition.prefix

-- The reason that such a URL is skipped for.
local REASON = 'robots.txt'

local function add(record, until_time)
  redis.call('ZADD', prefix .. 'barred', until_time, record.key)
end

local function retry_due()
  local limit = partition.rules.obey_robots and partition.now or '+inf'
  for _, key in ipairs(partition.due_in('barred', limit)) do
    local record = records.find(key)
    local entry = entries.read(record)
    redis.call('ZREM', prefix .. 'barred', key)
    if redis.call('HINCRBY', prefix .. 'drops', REASON, -1) == 0 then
      redis.call('HDEL', prefix .. 'drops', REASON)
    end
    if entry.role == 'asset' then
      budget.admit(record)
    else
      record.is_budgeted = false
    end
    queues.enqueue(record, entry.host)
  end
end

return { REASON = REASON, add = add, retry_due = retry_due }
