"""Crawling and reading jobs from Python. `crawler` itself has the public names.

A crawl runs in a worker process, so that it is bound to no event loop, thread or reactor of its
caller. `crawling` and `process` are the caller's side, `child` and `handover` the worker's, and
`messages` is what they say to each other. The caller's side imports neither Scrapy nor Redis.
"""
