"""Spiders of the kind that other projects have. They know nothing of Crawlrank."""

import asyncio
import os
import signal
import threading
import time

import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from scrapy_redis.spiders import RedisCrawlSpider, RedisSpider


class Follower(scrapy.Spider):
    name = "follower"

    def __init__(self, site, **arguments):
        super().__init__(start_urls=[site], **arguments)

    def parse(self, response):
        path = "/" + response.url.split("/", 3)[3]
        if path == "/kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if path == "/block":
            time.sleep(5)
        if path == "/unserialisable":
            yield response.follow("/never", meta={"guard": threading.Lock()})
        yield {"url": response.url, "path": path}
        yield from response.follow_all(css="a")
        if path == "/raise":
            raise KeyError(path)


class Shopper(Follower):
    name = "shopper"

    def parse(self, response):
        yield response.follow("/low", self.note, priority=-5)
        for _ in range(2):
            yield response.follow("/twice", self.note, dont_filter=True)
            yield response.follow("/once", self.note)
        for path in ("/missing", "/forbidden", "/hangs-up"):
            yield response.follow(path, self.note, errback=self.note_failure)
        yield response.follow("/moved", self.note, meta={"basket": "kept"})
        yield scrapy.Request(
            response.urljoin("/order"),
            self.note,
            method="POST",
            body="tea=2",
            headers={"X-Shop": "1"},
            cookies={"session": "s"},
            meta={"basket": ("tea", 2)},
            cb_kwargs={"customer": "ann"},
            priority=5,
        )

    def note(self, response, customer=None):
        yield {
            "url": response.url,
            "basket": repr(response.meta.get("basket")),
            "customer": customer,
        }

    def note_failure(self, failure):
        yield {"url": failure.request.url, "failure": failure.type.__name__}


class Listener(RedisSpider):
    name = "listener"
    parse = Follower.parse


class RuleListener(RedisCrawlSpider):
    name = "rules"
    rules = (Rule(LinkExtractor(), callback="note", follow=True),)

    def note(self, response):
        yield {"url": response.url}


class SlowPipeline:
    async def process_item(self, item):
        if item["path"] == "/bad-item":
            raise ValueError(item["path"])
        await asyncio.sleep(float(os.environ.get("PIPELINE_SECONDS", 0)))
        return item
