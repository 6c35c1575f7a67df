"""What a user's type checker sees. `make lint` checks this file, and nothing runs it."""

from datetime import timedelta
from pathlib import Path
from typing import assert_type

import crawler


async def use() -> None:
    for page in crawler.crawl("https://example.org/", max_pages=5, max_time=timedelta(hours=1)):
        assert_type(page, crawler.Page)
        assert_type(page.markdown, str)
        assert_type(page.relevance, float | None)
        print(page.mrakdown)  # type: ignore[attr-defined]
    async with crawler.crawl(Path("seeds.txt"), delay=0, settings={"RETRY_TIMES": 1}) as pages:
        assert_type([page.html async for page in pages], list[str])
        assert_type(await anext(pages), crawler.Page)
    job = crawler.open_job("name")
    assert_type(next(job.pages()).words, int)
    assert_type(job.search("words")[0], crawler.Hit)
    crawler.crawl(["https://example.org/"], max_page=5)  # type: ignore[call-arg]
    crawler.crawl("https://example.org/", fresh="yes")  # type: ignore[arg-type]
    crawler.crwal("https://example.org/")  # type: ignore[attr-defined]
