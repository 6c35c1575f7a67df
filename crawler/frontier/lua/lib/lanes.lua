-- Ready hosts are in lanes: one for any worker, and one for each label that hosts are pinned to.

local partition = require('frontier.partition')

local ANYONE = ''

local function ready_set(lane)
  return lane == ANYONE and 'ready' or 'ready:' .. lane
end

local function lane_of(host)
  for _, pin in ipairs(partition.rules.pins) do
    local pattern, label = pin[1], pin[2]
    if ('.' .. host.name):find(pattern) then
      return label
    end
  end
  return ANYONE
end

return { ANYONE = ANYONE, ready_set = ready_set, of = lane_of }
