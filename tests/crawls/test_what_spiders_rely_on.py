"""scrapy-playwright, types of a project's own, and the exceptions that errbacks get."""

import json

import pytest
from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from crawler.fetch.failures import error_for_unsent
from tests.support.browser import chromium_path
from tests.support.projects import Project
from tests.support.servers import Answer, html

BROWSING = """
from scrapy_playwright.page import PageMethod
from crawler.request_types import register_type

DOWNLOAD_HANDLERS = {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"}
PLAYWRIGHT_MAX_PAGES_PER_CONTEXT = 1  # So that a page left open would stop the crawl.

class Shelf:
    def __init__(self, number):
        self.number = number

register_type(Shelf, lambda shelf: shelf.number, Shelf)

async def title_of(page, prefix):
    return prefix + await page.title()

class Mine(scrapy.Spider):
    name = "mine"

    async def start(self):
        methods = [
            PageMethod("click", selector="button"),
            PageMethod("wait_for_selector", "#shown"),
            PageMethod(title_of, "Title: "),
        ]
        meta = {"playwright": True, "playwright_include_page": True}
        meta["playwright_page_methods"] = methods
        yield scrapy.Request(self.site, meta=meta, cb_kwargs={"shelf": Shelf(7)})

    async def parse(self, response, shelf):
        await response.meta["playwright_page"].close()
        title = response.meta["playwright_page_methods"][2].result
        yield {"shown": response.css("#shown::text").get(), "title": title, "shelf": shelf.number}
"""
LOCAL = """
class Mine(scrapy.Spider):
    name = "mine"
    start_urls = ["data:text/html,<title>Data</title>", "file://" + __file__]

    def parse(self, response):
        yield {"url": response.url, "size": len(response.body)}
        yield scrapy.Request(self.site)
"""
ASKING = """
class Mine(scrapy.Spider):
    name = "mine"

    async def start(self):
        for n in range(8):
            yield scrapy.Request(f"{self.site}{n}", errback=self.failed)

    def failed(self, failure):
        yield {"url": failure.request.url, "cause": failure.type.__name__}
"""


def test_page_methods_run_in_chromium_also_after_a_retry(bench):
    button = "<button onclick=\"this.outerHTML = '<p id=shown>tea</p>'\">More</button>"
    statuses = iter([500, 200])
    site = bench.site(
        lambda asked: html(text=button, status=next(statuses)) if asked.path == "/" else Answer()
    )
    args = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    launch = json.dumps({"executable_path": str(chromium_path()), "args": args})
    worker = Project(bench, BROWSING).start(site=site.url, PLAYWRIGHT_LAUNCH_OPTIONS=launch)
    assert worker.succeeds().items == [{"shown": "tea", "title": "Title: A page", "shelf": 7}]
    assert site.paths.count("/") == 2


def test_errbacks_learn_why_a_host_was_given_up(bench):
    site = bench.site({})
    site.stop()
    options = {"HOST_GIVE_UP_SECONDS": 0.1, "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter"}
    worker = Project(bench, ASKING).start(site=site.url, **options).succeeds()
    assert "DUPEFILTER_CLASS is not used" in worker.log
    causes = {item["url"]: item["cause"] for item in worker.items}
    assert causes == {f"{site.url}{n}": "DownloadConnectionRefusedError" for n in range(8)}


@pytest.mark.parametrize(
    ("reason", "name"),
    [
        ("DNS lookup failed", "CannotResolveHostError"),
        ("timeout", "DownloadTimeoutError"),
        ("connection lost", "ResponseDataLossError"),
        ("connection failed", "DownloadFailedError"),
        ("TLS: handshake failed", "DownloadFailedError"),
        ("host keeps answering HTTP 429", "HttpError"),
        ("robots.txt: HTTP 503", "HttpError"),
    ],
)
def test_each_reason_has_scrapys_exception(reason, name):
    error = error_for_unsent(Request("http://example.org/a"), reason)
    assert type(error).__name__ == name and reason in str(error)
    if name == "HttpError":
        assert error.response.url.endswith("/a") and reason.endswith(str(error.response.status))


def test_our_own_rules_are_ignored_requests():
    for reason in ("robots.txt", "Retry-After of 9000 s is above MAX_HOST_DELAY"):
        assert type(error_for_unsent(Request("http://example.org/"), reason)) is IgnoreRequest


def test_requests_for_files_and_data_reach_their_callback(bench):
    site, project = bench.site({"/": html()}), Project(bench, LOCAL)
    worker = project.start(site=site.url, CRAWL_STORE=True, CRAWL_STRATEGY="content").succeeds()
    schemes = [item["url"].partition(":")[0] for item in worker.items if item["size"]]
    assert sorted(schemes) == ["data", "file", "http"] and "3 done, 0 failed" in worker.log
