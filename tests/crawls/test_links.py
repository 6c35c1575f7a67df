"""Links that ordinary sites have, and that a crawl could lose without a failure."""

import re
import secrets
from collections import Counter

from crawler.results.catalog import open_catalog
from crawler.results.entries import State
from tests.support.servers import html, prose


def test_session_ids_are_merged_and_pages_that_are_named_like_them_are_not(bench):
    talks = [f"/talk?session={n:031x}f" for n in range(12)]
    slides = [talk.replace("talk", "slides") for talk in talks]
    routes = ["/route?stop=a&stop=b", "/route?stop=b&stop=a"]
    board = [f"/board?t={n}" for n in range(6)]

    def serve(asked):
        path = re.sub(r"&sid=\w+", "", asked.path)
        links = {"/": [*talks, *routes, board[0]], **dict(zip(talks, zip(slides), strict=True))}
        session = secrets.token_hex(15) + "a1"
        links |= {each: [f"{other}&sid={session}" for other in board] for each in board}
        head = "<meta name=robots content=nofollow>"
        return html(*links.get(path, ()), title=path, text=prose(path), head=head)

    site = bench.site(serve)
    worker = bench.crawl(site.url, job="j", nofollow="ignore")
    fetched = Counter(re.sub(r"&sid=\w+", "", url.removeprefix(site.origin)) for url in worker.urls)
    assert fetched == Counter(["/", *talks, *slides, *routes, *board])
    assert re.search(r"Dropped: +merged \(\d+\)", worker.log)
    with open_catalog(bench.crawls / "j") as catalog:
        pages = {entry.node for entry in catalog.entries(State.PAGE)}
        assert len(pages) == len(fetched)
        assert {link.target for node in pages for link in catalog.links_of(node)} < pages
