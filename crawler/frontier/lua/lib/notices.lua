-- What this script has changed about a host's pace. It goes out with the status, for the worker's
-- log. A `notice` is a PaceNotice: see notices.py.

local noted

local function add(notice)
  noted = noted or {}
  noted[#noted + 1] = notice
end

local function all()
  return noted
end

return { add = add, all = all }
