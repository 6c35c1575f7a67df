"""A worker: the loop of claims and commits, and the way of a page."""
