"""Readers of the store: search, exports and reports."""
