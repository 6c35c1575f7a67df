"""Reads pages as a browser shows them, after their scripts have run."""
