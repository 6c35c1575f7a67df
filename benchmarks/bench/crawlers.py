"""How each crawler is started on a manual."""

import re
from functools import partial
from pathlib import Path

from benchmarks.bench.needs import BenchError, program
from tests.support.bench import BIN, ROOT

CONCURRENCY = 16
PARALLEL = {"CONCURRENT_REQUESTS": CONCURRENCY, "CONCURRENT_REQUESTS_PER_DOMAIN": CONCURRENCY}
_SCRIPTS = Path(__file__).parent / "peers"
# What Scrapy's manual advises for speed, and the event loop that we use ourselves.
_SCRAPY = {
    "LOG_LEVEL": "INFO",
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
}
_SCRAPY_REDIS = {
    "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
    "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
}
# Scrapy's defaults, as a new project has them. Only the log and the two consoles are turned down.
_ORDINARY = {"COOKIES_ENABLED": True, "RETRY_ENABLED": True, "ROBOTSTXT_OBEY": True}
_ORDINARY |= {"ASYNCIO_EVENT_LOOP": None}


def crawlrank(bench, server, **options):
    allow = None if server.site.within == "/" else "^" + re.escape(server.prefix)
    # The site gets as many requests at a time as from the peers. The worker's own limit stays.
    options = {"CONCURRENT_REQUESTS_PER_DOMAIN": CONCURRENCY} | options
    return bench.start(server.seeds[0], allow=allow, **options)


def released(bench, server, **options):
    return crawlrank(bench, server, command=released_command(), **options)


def our_command():
    return BIN / "crawlrank", "crawl", "generic"


def released_command():
    return _made("build/released/bin/crawlrank", "released"), "crawl", "generic"


def scrapy(bench, server, **options):
    command = (BIN / "scrapy", "runspider", _SCRIPTS / "scrapy_spider.py")
    options = PARALLEL | _SCRAPY | options
    return bench.start(server.seeds[0], command=command, prefix=server.prefix, **options)


def peers_python():
    return _made("build/peers/bin/python", "peers")


def _made(path, target):
    if not (ROOT / path).exists():
        raise BenchError(f"{path} is missing: run `make {target}`.")
    return ROOT / path


def crawlee(bench, server, client="ImpitHttpClient"):
    script = _SCRIPTS / "crawlee_crawler.py"
    return bench.run(peers_python(), script, server.seeds[0], server.prefix, CONCURRENCY, client)


def crawlberg(bench, server):
    script = _SCRIPTS / "crawlberg_crawler.py"
    return bench.run(peers_python(), script, server.seeds[0], server.prefix, CONCURRENCY)


def wget(bench, server):
    """It has one connection, and no option for more."""
    return _mirror(bench, server, "wget", "--follow-tags=a,area")


def wget2(bench, server):
    """Its --follow-tags can only add tags."""
    options = ["--ignore-tags=img,link,script,object", "--filter-urls", "--no-local-db"]
    return _mirror(bench, server, "wget2", *options, f"--max-threads={CONCURRENCY}")


def _mirror(bench, server, name, *more):
    options = ["--no-config", "--quiet", "--recursive", "--level=inf", *more]
    if server.site.within != "/":
        options.append(f"--accept-regex=^{server.prefix}")
    return bench.run(program(name), *options, server.seeds[0])


PEERS = {
    "scrapy": scrapy,
    "scrapy-redis": partial(scrapy, **_SCRAPY_REDIS),
    "scrapy-redis-tuned": partial(scrapy, tuned=True, **_SCRAPY_REDIS),
    "crawlee": crawlee,
    "crawlberg": crawlberg,
    "wget": wget,
    "wget2": wget2,
    "released": released,
}
CRAWLEE_CLIENTS = {
    "crawlee-httpx": partial(crawlee, client="HttpxHttpClient"),
    "crawlee-curl": partial(crawlee, client="CurlImpersonateHttpClient"),
}
CRAWL_SPIDERS = {
    "spider-on-scrapy": partial(scrapy, **_ORDINARY),
    "spider-on-scrapy-redis": partial(scrapy, **_ORDINARY | _SCRAPY_REDIS),
    "crawlrank-add-on": partial(scrapy, **_ORDINARY, ADDONS='{"crawler.addon.Crawlrank": 0}'),
}
