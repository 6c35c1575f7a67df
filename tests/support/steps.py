"""What the steps of a page need to be tried one by one: a real frontier, and no Scrapy engine."""

from types import SimpleNamespace

from msgspec.structs import replace
from scrapy import Request, Spider
from scrapy.http import Response

from crawler.fetch.fetcher import Fetched
from crawler.fetch.requests import Requests
from crawler.fetch.robots import SharedRobots
from crawler.frontier.messages import FetchStatus, Lease, Task
from crawler.jobs.scope import CrawlScope
from crawler.store.warc import Capture, timestamp
from crawler.web.urls import parse_url
from tests.support.driver import Driver

SITE = "http://site.test"


async def context_of(connection, recrawl=None, **identity):
    """For a job whose scope is SITE."""
    driver = await Driver.create(connection, 1)
    frontier, job = driver.frontier, driver.frontier.job
    identity = replace(job.identity, scope="host", **identity)
    frontier.job = replace(job, identity=identity, recrawl=replace(job.recrawl, policy=recrawl))
    scope, notes = CrawlScope(frontier), []
    scope.widen([scope.rules.area_of(parse_url(SITE))])
    return SimpleNamespace(
        driver=driver,
        frontier=frontier,
        strategy=driver.strategy,
        scope=scope,
        requests=Requests(Spider("any"), {}, scope.canonicalizer),
        config=SimpleNamespace(
            robots_agent="crawlrank", store=True, reader_processes=0, max_redirects=3
        ),
        robots=SharedRobots(frontier, "crawlrank"),
        notes=notes,
        note=notes.append,
    )


def lease_of(path="/page", **fields):
    key, host, href = parse_url(path, SITE)
    usual = {"score": 1.0, "depth": 1, "tries": 0, "inherited": 0.0, "off_topic_hops": 0}
    usual |= {"suspect": False, "holds_gate": False}
    return Lease(key, "token", Task.FETCH, host, href, **usual | fields)


def fetched_of(lease, body="", status=200, **headers):
    headers = {"Content-Type": "text/html"} | {k.replace("_", "-"): v for k, v in headers.items()}
    request = Request(lease.href)
    response = Response(lease.href, status, headers, body.encode(), request=request)
    capture = Capture(lease.href, timestamp(), "HTTP/1.1", status, [], response.body)
    return Fetched(lease, request, response, capture, FetchStatus(status, 0.01))


def paths(urls):
    return [url.href.removeprefix(SITE) for url in urls]
