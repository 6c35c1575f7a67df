--! use partition
-- Tells the workers, through the reply to their next claim, that the scope has grown.

count('scope_version')
return reply()
