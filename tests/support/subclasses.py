"""Subclasses of `generic` and their components, as a Scrapy user would write them."""

import json
from pathlib import Path

import scrapy
from scrapy import signals
from scrapy.exceptions import DropItem

from crawler.spiders import generic


class Titles(generic.GenericSpider):
    name = "titles"
    shop = "none"

    def __init__(self, site, **arguments):
        super().__init__(start_urls=[site], **arguments)

    async def parse(self, response):
        async for item in super().parse(response):
            yield {**item, "own": response.css("title::text").get(), "shop": self.shop}
        yield response.follow("/unlinked")
        yield response.follow("/1#again")
        if "raise" in response.text:
            raise KeyError("the_missing_key")


class Products(generic.GenericSpider):
    name = "products"
    site = elsewhere = None

    async def start(self):
        yield scrapy.Request(self.site, dont_filter=True)
        yield scrapy.Request(self.site + "api", self.product, cb_kwargs={"via": "start"})

    def parse(self, response):
        if response.url == self.site:
            for path in ("/product", "/moved", "/missing", "/forbidden"):
                yield response.follow(
                    path, self.product, errback=self.lost, cb_kwargs={"via": path}
                )
            yield response.follow("/order", self.product, method="POST", body="tea=2")
            yield response.follow(self.elsewhere + "dropped")
            yield response.follow(self.elsewhere + "wanted", self.product, dont_filter=True)

    def product(self, response, via=None):
        return {"url": response.url, "via": via}

    def lost(self, failure):
        yield {"url": failure.request.url, "failure": failure.type.__name__}


class Fenced(generic.GenericSpider):
    name = "fenced"
    allowed_domains = ("127.0.0.1",)


class Member(generic.GenericSpider):
    name = "member"
    max_pages = 3

    def __init__(self, site, **arguments):
        super().__init__(start_urls=[site], **arguments)

    async def start(self):
        for url in self.start_urls:
            yield scrapy.Request(url, self.mine, cookies={"given": "1"})

    def mine(self, response):
        self.crawler.engine.crawl(scrapy.Request(response.urljoin("/outside")))
        yield {"url": response.url}


class Picky:
    """A pipeline."""

    def process_item(self, item):
        if item["title"] == "/dropped":
            raise DropItem("not wanted")
        if item["title"] == "/bad-item":
            raise ValueError(item["title"])
        if item["title"] == "/bad-feed":
            return {**item, "unwritable": object()}
        return {**item, "seen": True}


class Spy:
    """An extension that writes down the signals and the stats, and any method that was replaced."""

    SIGNALS = (
        "request_reached_downloader response_downloaded request_left_downloader "
        "response_received item_scraped item_dropped item_error"
    )

    def __init__(self, crawler):
        self.crawler, self.heard = crawler, []
        for name in self.SIGNALS.split():
            crawler.signals.connect(self.hear, getattr(signals, name))
        crawler.signals.connect(self.write, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def hear(self, signal, request=None, response=None):
        name = next(name for name in self.SIGNALS.split() if getattr(signals, name) is signal)
        self.heard.append([name, (request or response).url])

    def write(self):
        engine = self.crawler.engine
        parts = [engine, engine.downloader, engine.downloader.middleware, engine.scraper]
        parts += [engine.scraper.spidermw, engine.scraper.itemproc, engine.downloader.handlers]
        replaced = [
            name for part in parts for name in vars(part) if callable(getattr(type(part), name, 0))
        ]
        report = {
            "heard": self.heard,
            "stats": self.crawler.stats.get_stats(),
            "replaced": replaced,
        }
        Path("spy.json").write_text(json.dumps(report, default=str))
