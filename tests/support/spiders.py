"""Spiders of the kind that other projects have. They know nothing of Crawlrank."""

import asyncio
import contextlib
import os
import signal
import threading
from urllib.request import urlopen

import scrapy
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import HtmlResponse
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
        if b"banned" in response.body:
            raise CloseSpider("banned")
        if path == "/block":
            urlopen(response.urljoin("/unblock")).close()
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


class Downloader(Follower):
    """Fetches its links itself, as a media pipeline would."""

    name = "downloader"

    async def parse(self, response):
        for request in response.follow_all(css="a"):
            with contextlib.suppress(IgnoreRequest):
                await self.crawler.engine.download_async(request)


class TokenMiddleware:
    def process_request(self, request):
        request.headers["X-Api-Key"] = "hunter2"


class SlowRewritingMiddleware:
    async def process_request(self, request):
        if request.url.endswith("/"):
            await asyncio.sleep(2)
        elif "?" not in request.url and "robots" not in request.url:
            return request.replace(url=request.url + "?rewritten")
        return None


class OwnClientMiddleware:
    def process_request(self, request):
        with urlopen(request.url) as reply:
            return HtmlResponse(request.url, body=reply.read())


class ChokingMiddleware:
    def process_request(self, request):
        if request.url.endswith("/unsent"):
            raise FileNotFoundError("keys.txt")

    def process_response(self, request, response):
        if request.url.endswith(("/robots.txt", "/choke")):
            raise KeyError("the_missing_key")
        return response


class AlwaysChokingMiddleware:
    def process_request(self, request):
        return request.meta["the_missing_key"]


class PickyFingerprinter:
    def fingerprint(self, request):
        if request.url.endswith("/bad"):
            raise ValueError("no fingerprint")
        return request.url.encode()


class Injector(Follower):
    """Gives its links to the engine, and waits for room before its second start request."""

    name = "injector"

    async def start(self):
        yield scrapy.Request(self.start_urls[0])
        await self.crawler.signals.wait_for(scrapy.signals.scheduler_empty)
        yield scrapy.Request(self.start_urls[0] + "late")

    def parse(self, response):
        for request in response.follow_all(css="a"):
            self.crawler.engine.crawl(request)


class Awaiter(Follower):
    name = "awaiter"

    async def parse(self, response):
        yield {"url": (await response.follow("/part")).url}


class Hoarder(Follower):
    name = "hoarder"

    def parse(self, response):
        yield {"file_urls": [response.urljoin("/hangs")]}


class Baker(Follower):
    name = "baker"

    async def start(self):
        cookies = [
            {"name": "bank", "value": "1", "domain": "bank.test"},
            {"name": "tls", "value": "1", "secure": True},
            {"name": "admin", "value": "1", "path": "/admin"},
            {"name": "all", "value": "1"},
        ]
        yield scrapy.Request(self.start_urls[0], cookies=cookies)
