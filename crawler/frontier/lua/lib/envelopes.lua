-- An outbox message as it is stored: its serial number, the receiving partition, then its body.

return {
  HEADER = '>I6B',
  -- Serial numbers follow the clock, so that none is used twice after Redis has lost writes.
  SERIALS_PER_SECOND = 2 ^ 15,
}
