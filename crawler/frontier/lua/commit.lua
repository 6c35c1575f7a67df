--! use partition buckets records hosts revisits links politeness leases traps cookies outcomes
-- Ends leases, and returns how many of them were still held.
-- args: outcomes, sightings, random

math.randomseed(args.random)
return reply(commit(args.outcomes, args.sightings))
