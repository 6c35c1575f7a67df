"""The steps of a page. Each takes what it needs and returns what it has made."""
