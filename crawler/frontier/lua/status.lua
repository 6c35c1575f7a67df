--! use partition
--! flags allow-oom
-- Only reports.

return reply()
