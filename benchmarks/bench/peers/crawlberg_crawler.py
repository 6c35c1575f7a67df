"""crawlberg, with Markdown: crawlberg_crawler.py SEED PREFIX CONCURRENCY"""

import json
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

import crawlberg
import uvloop


async def crawl(seed, prefix, concurrency):
    configuration = crawlberg.CrawlConfig(
        max_concurrent=concurrency,
        rate_limit_ms=0,
        warc_output="pages.warc",  # The wheel of 1.12.0 is built without that feature.
        # Nothing of ours matches the tree, so it need not pay for one.
        content=crawlberg.ContentConfig(include_document_structure=False),
        browser=crawlberg.BrowserConfig(mode="never"),
        # By default it fetches documents from any host, and refuses loopback.
        download_documents=False,
        stay_on_domain=True,
        include_paths=["^" + re.escape(prefix)],
        path_patterns_match_url=True,
        ssrf=crawlberg.SsrfPolicy(
            allowlist=[crawlberg.HostMatcher.cidr(f"{urlsplit(seed).hostname}/32")]
        ),
    )
    result = await crawlberg.crawl(crawlberg.create_engine(configuration), seed)
    with Path("pages.jsonl").open("w") as feed:
        for page in result.pages:
            markdown = page.markdown and page.markdown.content
            print(json.dumps({"url": page.url, "markdown": markdown}), file=feed)


if __name__ == "__main__":
    seed, prefix, concurrency = sys.argv[1:]
    uvloop.run(crawl(seed, prefix, int(concurrency)))
