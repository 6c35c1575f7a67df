-- Where a URL is: UrlState in messages.py. The numbers are stored, and their order matters: below
-- LEASED a URL waits, and from DONE on its fetch has ended. For LOST, see lost.lua.

return { QUEUED = 1, LATER = 2, HELD = 3, LEASED = 4, DONE = 5, FAILED = 6, SKIPPED = 7, LOST = 8 }
