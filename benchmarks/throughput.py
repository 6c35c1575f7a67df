"""Times Crawlrank, with all defaults on, and scrapy-redis on a folder of HTML served by nginx.

.venv/bin/python -m benchmarks.throughput FOLDER [--runs N] [--no-peer] [--peer-allow REGEX]
"""

import argparse
import statistics
import tempfile
import time
import urllib.request
from collections import Counter
from pathlib import Path

from tests.support.bench import BIN, Bench
from tests.support.servers import unused_port, wait_until

PARALLEL = {"CONCURRENT_REQUESTS": 16, "CONCURRENT_REQUESTS_PER_DOMAIN": 16}
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  types {{ text/html html; }} default_type application/octet-stream; access_log off;
  server {{ listen 127.0.0.1:{port}; root "{root}"; }}
}}
"""
PEER = """
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

class Manual(CrawlSpider):
    name = "manual"
    rules = [Rule(LinkExtractor(allow="^http://127.0.0.1:{port}/{allow}"), "keep", follow=True)]

    def keep(self, response):
        if hasattr(response, "encoding"):
            yield {{"url": response.url, "title": response.xpath("//title/text()").get()}}

    start_urls = ["http://127.0.0.1:{port}/index.html"]
"""
PEER_SETTINGS = {
    "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
    "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
    "LOG_LEVEL": "WARNING",
    "TELNETCONSOLE_ENABLED": False,
}


def answers(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
    except OSError:
        return None


def measure(bench, options):
    port = unused_port()
    seed = f"http://127.0.0.1:{port}/index.html"
    (bench.folder / "nginx.conf").write_text(NGINX.format(port=port, root=options.folder.resolve()))
    (bench.folder / "peer.py").write_text(PEER.format(port=port, allow=options.peer_allow))
    bench.run("nginx", "-p", bench.folder, "-c", "nginx.conf")
    wait_until(lambda: answers(seed))
    crawlers = {"Crawlrank": lambda: bench.start(seed, **PARALLEL)}
    if not options.no_peer:
        command = (BIN / "scrapy", "runspider", "peer.py")
        crawlers["scrapy-redis"] = lambda: bench.start(command=command, **PARALLEL, **PEER_SETTINGS)
    for name, start in crawlers.items():
        times = []
        for _ in range(options.runs):
            bench.redis.client.flushall()
            started = time.monotonic()
            worker = start().succeeds(1800)
            times.append(time.monotonic() - started)
        items, seconds = worker.items, statistics.median(times)
        junk = Counter(item["junk"] for item in items if item.get("junk"))
        print(
            f"{name}: {len(items):,} pages in {seconds:.2f} s, {len(items) / seconds:.0f} a second"
        )
        print(f"  runs: {', '.join(f'{each:.2f}' for each in times)}; junk: {dict(junk)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--peer-allow", default="", help="a pattern for the paths that it follows")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        try:
            measure(bench, parser.parse_args())
        finally:
            bench.close()
