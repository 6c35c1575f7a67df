"""What features other than the frontier keep in Redis."""
