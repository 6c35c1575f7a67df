"""The CrawlSpider of Scrapy's manual. scrapy-redis runs it too, by its two settings."""

import re

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


def without_fragment(url):
    return url.partition("#")[0]


class Manual(CrawlSpider):
    name = "manual"

    def __init__(self, seeds, prefix, tuned=False, **arguments):
        # Tuned, it makes one request for all of a page's links to parts of another page.
        process = without_fragment if tuned else None
        links = LinkExtractor(allow="^" + re.escape(prefix), process_value=process)
        self.start_urls, self.rules = [seeds], [Rule(links, "keep", follow=True)]
        super().__init__(**arguments)

    def keep(self, response):
        if hasattr(response, "encoding"):
            title = response.xpath("/html/head/title/text()").get()
            yield {"url": response.url, "status": response.status, "title": title}
