"""Crawlrank: a distributed web crawler that fetches the pages that matter first."""

__version__ = "0.1.0"
