--! use partition
-- Only reports.

return reply()
