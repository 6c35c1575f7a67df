"""Crawlee's ParselCrawler, in memory: crawlee_crawler.py SEED PREFIX CONCURRENCY CLIENT"""

import re
import sys

import uvloop
from crawlee import ConcurrencySettings, http_clients
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def crawl(seed, prefix, concurrency, client):
    # Left to itself, it would start lower, and slow down when its core is busy.
    fixed = dict.fromkeys(
        ("min_concurrency", "desired_concurrency", "max_concurrency"), concurrency
    )
    crawler = ParselCrawler(
        http_client=getattr(http_clients, client)(),
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(**fixed),
        use_session_pool=False,
        retry_on_blocked=False,
        configure_logging=False,
    )
    # On a whole host, its own rule is enough.
    include = (
        None if prefix.count("/") == 3 and prefix[-1] == "/" else [re.compile(re.escape(prefix))]
    )

    @crawler.router.default_handler
    async def keep(context):
        url, status = context.request.url, context.http_response.status_code
        title = context.selector.xpath("/html/head/title/text()").get()
        await context.push_data({"url": url, "status": status, "title": title})
        await context.enqueue_links(include=include)

    await crawler.run([seed])
    await crawler.export_data("pages.json")


if __name__ == "__main__":
    seed, prefix, concurrency, client = sys.argv[1:]
    uvloop.run(crawl(seed, prefix, int(concurrency), client))
