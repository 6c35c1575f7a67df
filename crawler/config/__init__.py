"""A worker's arguments and settings, checked and typed."""
