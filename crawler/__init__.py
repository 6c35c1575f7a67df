"""Crawlrank: a distributed web crawler that fetches the pages that matter first.

`crawl` gives pages as they are fetched, and `open_job` those that a job has stored.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["Crawl", "CrawlError", "Hit", "Job", "Page", "crawl", "open_job"]

if TYPE_CHECKING:
    from crawler.api.crawling import Crawl, crawl
    from crawler.api.job import Job, open_job
    from crawler.api.page import Page
    from crawler.errors import CrawlError
    from crawler.results.search import Hit
else:
    # Every process of ours imports this file, so each name is loaded when it is first used.
    _HOMES = {
        "Crawl": "api.crawling",
        "crawl": "api.crawling",
        "Job": "api.job",
        "open_job": "api.job",
        "Page": "api.page",
        "CrawlError": "errors",
        "Hit": "results.search",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return [*__all__, "__version__"]


if "scrapy" in sys.modules:  # It may be looking for a project's own package of this name.
    from crawler.namesakes import give_way

    give_way()
