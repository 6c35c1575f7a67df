"""A generated web for trying the crawler offline."""
