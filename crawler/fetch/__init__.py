"""Downloading: HTTP, robots.txt, redirects, and why a request has failed."""
