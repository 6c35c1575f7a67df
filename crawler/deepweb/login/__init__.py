"""Crawls as a user who has an account."""
