-- The hosts that this script has found to be backing off, each with the seconds that are left. They
-- go out with the status, for the worker to pass on to other jobs.

local noted

local function note(host_name, seconds)
  noted = noted or {}
  noted[host_name] = seconds
end

local function all()
  return noted
end

return { note = note, all = all }
