import resource
from types import SimpleNamespace

from benchmarks.bench.crawlers import CRAWL_SPIDERS
from tests.support.servers import html

SELDOM_NEEDED = {"scipy", "boto3", "rich", "scrapy_redis", "prometheus_client", "crawler.dashboard"}


def imports_of(worker):
    return {line.rpartition("|")[2].strip() for line in worker.log.splitlines()}


def test_a_crawl_spider_loads_nothing_for_reading_pages(bench):
    site = bench.site({"/": html("/a#1", "/a#2", "/b"), "/a": html("/b"), "/b": html("/a")})
    bench.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    served = SimpleNamespace(seeds=[site.url], prefix=site.url)
    worker = CRAWL_SPIDERS["crawlrank-add-on"](bench, served).succeeds()
    assert sorted(site.paths) == ["/", "/a", "/b"]
    assert "crawler.scheduling.adapter" in imports_of(worker)
    assert not imports_of(worker) & {*SELDOM_NEEDED, "numpy", "crawler.pages.reader"}


def test_a_bare_crawl_follows_links_and_keeps_only_titles(bench):
    copy = html(title="Copy", text="The same words")
    site = bench.site({"/": html("/a", "/b", title="Home", text="Hello"), "/a": copy, "/b": copy})
    bench.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    worker = bench.crawl(site.url, text="false", CRAWL_STORE="false")
    assert imports_of(worker) & {"aiohttp.client", "aiohttp.web", "tldextract"} == {
        "aiohttp.client"
    }
    assert not imports_of(worker) & SELDOM_NEEDED
    items = worker.items
    found = sorted((item["title"], item["text"], item["junk"]) for item in items)
    assert found == [("Copy", "", None), ("Copy", "", None), ("Home", "", None)]
    assert not bench.archived()


def test_a_low_limit_on_open_files_only_lowers_the_concurrency(bench):
    sites = [bench.site({"/": html(title="Home")}) for _ in range(100)]
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))}
    worker = bench.crawl(",".join(site.url for site in sites), popen=limit)
    assert "100 done, 0 failed" in worker.log
