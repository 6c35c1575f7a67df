-- What time alone brings about. Each claim does a slice of it before it chooses.

local download_slots = require('frontier.download_slots')
local entries = require('frontier.entries')
local graph = require('frontier.graph')
local hosts = require('frontier.hosts')
local leases = require('frontier.leases')
local pace = require('frontier.pace')
local partition = require('frontier.partition')
local queues = require('frontier.queues')
local records = require('frontier.records')
local slots = require('frontier.slots')

local prefix, now, due_in = partition.prefix, partition.now, partition.due_in

local function expire_leases()
  for _, key in ipairs(due_in('expiries', now)) do
    local lease, record = leases.find(key), records.find(key)
    local host = leases.close(key, lease)
    if lease.groups then
      -- For all we know, its worker sent the request just now.
      pace.note_request(host, lease, 0)
    end
    -- A page that has been through the spider is not what kills workers, now or before.
    record.crashes = lease.is_buffered and 0 or record.crashes + 1
    queues.enqueue(record, host.name)
  end
end

local function enqueue_due(set, limit)
  for _, key in ipairs(due_in(set, limit)) do
    local record = records.find(key)
    redis.call('ZREM', prefix .. set, key)
    queues.enqueue(record, entries.read(record).host)
  end
end

local function wake_hosts()
  for _, name in ipairs(due_in('resting', now)) do
    redis.call('ZREM', prefix .. 'resting', name)
    hosts.load(name) -- So that it is filed again.
  end
end

local function run()
  expire_leases()
  graph.spread_depths()
  enqueue_due('later', now)
  enqueue_due('held', partition.rules.max_depth or '+inf')
  if download_slots then
    download_slots.move_lines()
  end
  wake_hosts()
  slots.ring_alarms()
end

return { run = run }
