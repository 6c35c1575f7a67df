--! use partition
-- Takes in the partition's share of max_pages, or gives back what it has not used.
-- Both are running totals, so a repeat or a lost reply changes nothing.
-- args: granted, give_back

state.granted = math.max(state.granted, args.granted)
if args.give_back then
  state.returned = state.returned + math.max(state.granted - state.returned - state.paid, 0)
end
return reply()
